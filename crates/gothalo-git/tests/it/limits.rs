//! What happens to a diff that is too large for one reply.

use std::fmt::Write;

use gothalo_core::git::{Base, DiffRequest};

use crate::{Repo, ask, diff, file, lines, since};

fn by_name(repo: &Repo, path: &str) -> gothalo_core::git::FileChange {
    let path = Some(path.to_owned());
    ask(
        repo,
        DiffRequest {
            path,
            ..DiffRequest::default()
        },
    )
    .files
    .remove(0)
}

#[test]
fn large_patches_are_cut_but_counted_and_come_whole_by_name() {
    let repo = Repo::with(&[]);
    let long = lines(&"x".repeat(1000), 600);
    for number in 0..10 {
        repo.write(&format!("big{number}"), &long);
    }
    repo.git("add .");
    let ours = diff(&repo);
    assert!(ours.truncated);
    assert!(
        ours.files
            .iter()
            .all(|file| file.truncated && file.additions == 600)
    );
    assert!(ours.files[0].diff.ends_with("\n… (truncated)"));
    assert!(ours.files[9].diff.contains("too large to send"));
    assert!(ours.files.iter().map(|file| file.diff.len()).sum::<usize>() < (4 << 20) + 1000);

    let whole = by_name(&repo, "big9");
    assert!(!whole.truncated);
    assert_eq!(whole.diff, repo.git("diff HEAD -- big9"));
}

#[test]
fn an_untracked_file_is_cut_between_characters() {
    let repo = Repo::empty();
    repo.write("fits", "é".repeat(32_768));
    repo.write("over", format!("x{}", "é".repeat(32_768)));
    let ours = diff(&repo);
    assert!(!file(&ours, "fits").truncated);
    let over = file(&ours, "over");
    assert!(over.truncated);
    assert!(
        over.diff
            .ends_with(&format!("+x{}\n… (truncated)", "é".repeat(32_767)))
    );
    assert!(!by_name(&repo, "over").truncated);
}

#[test]
fn a_long_list_is_cut_and_still_counted() {
    let repo = Repo::with(&[("tracked", "1\n")]);
    repo.write("tracked", "2\n");
    for number in 0..3004 {
        repo.write(&format!("build/{number}"), "");
    }
    let ours = diff(&repo);
    assert_eq!(
        (ours.files.len(), ours.files_omitted, ours.git.changed),
        (3000, Some(5), 3005)
    );
    assert!(ours.truncated);
    assert_eq!(ours.files[0].path, "tracked");
}

#[test]
fn a_huge_file_is_listed_without_being_read() {
    let repo = Repo::with(&[("data", "small\n")]);
    let data = std::fs::File::options()
        .write(true)
        .open(repo.path().join("data"));
    data.unwrap().set_len(8 << 30).unwrap();
    let ours = diff(&repo);
    assert_eq!(ours.files[0].note.as_deref(), Some("it is over 32 MiB"));
}

#[test]
fn a_long_branch_lists_its_newest_commits() {
    let repo = Repo::with(&[]);
    let mut script = "reset refs/heads/work\nfrom refs/heads/main\n".to_owned();
    for n in 1000..1502 {
        let author = format!("committer Test <test@example.com> 400000{n} +0000");
        writeln!(script, "commit refs/heads/work\n{author}\ndata 4\n{n}").unwrap();
    }
    repo.beside("").write("script", script);
    let script = std::fs::File::open(repo.beside("script").path()).unwrap();
    assert!(
        repo.command()
            .arg("fast-import")
            .stdin(script)
            .output()
            .unwrap()
            .status
            .success()
    );
    repo.git("switch work");

    let ours = ask(&repo, since(Base::Branch));
    let commits = ours.commits.unwrap();
    assert_eq!(
        (commits.len(), ours.commits_truncated, ours.git.ahead),
        (500, true, 502)
    );
    assert_eq!(commits[0].subject, "1501");
}
