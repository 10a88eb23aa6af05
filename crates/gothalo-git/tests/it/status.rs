//! Kinds of change that the generated histories do not reach, or reach only by luck.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use gothalo_core::git::{FileStatus, Operation};

use crate::oracle::agree;
use crate::{Repo, diff, file, lines, paths};

#[test]
fn a_clean_tree_has_no_files() {
    let ours = agree(&Repo::with(&[("a", "1\n")]));
    assert_eq!((ours.files.len(), ours.git.dirty), (0, false));
}

#[test]
fn renames_keep_their_source_and_later_edits() {
    let (one, two, three) = (lines("one", 30), lines("two", 30), lines("three", 30));
    let repo = Repo::with(&[
        ("one", &one),
        ("two", &two),
        ("three", &three),
        ("four", "4\n"),
    ]);
    for name in ["one", "two", "four"] {
        repo.git(&format!("mv {name} {name}.moved"));
    }
    repo.write("two.moved", two + "more\n");
    fs::remove_file(repo.path().join("four.moved")).unwrap();
    fs::rename(repo.path().join("three"), repo.path().join("intended")).unwrap();
    repo.git("add -N intended");

    let ours = agree(&repo);
    assert_eq!(
        paths(&ours),
        ["four.moved", "intended", "one.moved", "two.moved"]
    );
    assert!(
        ours.files
            .iter()
            .all(|file| file.status == FileStatus::Renamed)
    );
    assert!(
        file(&ours, "one.moved")
            .diff
            .ends_with("rename to one.moved")
    );
    assert_eq!(file(&ours, "two.moved").additions, 1);
    assert_eq!(file(&ours, "four.moved").deletions, 1);
}

#[test]
fn an_unstaged_rename_onto_a_staged_deletion_is_two_files() {
    let repo = Repo::with(&[("from", &lines("from", 9)), ("onto", "old\n")]);
    repo.git("rm onto");
    fs::rename(repo.path().join("from"), repo.path().join("onto")).unwrap();
    repo.git("add -N onto");
    assert_eq!(paths(&agree(&repo)), ["from", "onto"]);
}

#[test]
fn a_mode_change_is_a_header_and_a_binary_is_a_notice() {
    let repo = Repo::with(&[("run", "echo\n"), ("logo", "\0one")]);
    fs::set_permissions(repo.path().join("run"), fs::Permissions::from_mode(0o755)).unwrap();
    repo.write("logo", "\0two");
    let ours = agree(&repo);
    assert!(
        file(&ours, "run")
            .diff
            .ends_with("old mode 100644\nnew mode 100755")
    );
    assert!(
        file(&ours, "logo")
            .diff
            .ends_with("\nBinary files a/logo and b/logo differ")
    );
}

#[test]
fn removing_an_empty_binary_file_is_only_a_header() {
    let repo = Repo::with(&[(".gitattributes", "a binary\n"), ("a", "")]);
    repo.git("rm a");
    assert!(agree(&repo).files[0].diff.ends_with("..0000000"));
}

#[test]
fn autocrlf_hides_line_endings_and_shows_the_edit() {
    let repo = Repo::with(&[("a", "1\n2\n3\n")]);
    repo.git("config core.autocrlf true");
    repo.git("config core.safecrlf true");
    repo.write("a", "1\r\ntwo\r\n3\r\n");
    assert!(agree(&repo).files[0].diff.ends_with(" 1\n-2\n+two\n 3"));
}

#[test]
fn encodings_and_ident_are_undone_before_comparing() {
    let utf16 =
        |text: &str| -> Vec<u8> { text.encode_utf16().flat_map(u16::to_le_bytes).collect() };
    let attributes = "wide working-tree-encoding=UTF-16LE\nid ident\n";
    let repo = Repo::with(&[(".gitattributes", attributes), ("id", "$Id$\n1\n")]);
    repo.write("wide", utf16("é\n"));
    repo.commit("Wide");
    repo.write("wide", utf16("é\nü\n"));
    repo.write("id", "$Id: 0123 $\n2\n");
    assert!(file(&agree(&repo), "wide").diff.ends_with(" é\n+ü"));
}

#[test]
fn text_that_is_not_utf8_says_so() {
    let repo = Repo::with(&[("a", "1\n")]);
    repo.write("a", b"caf\xe9\n");
    assert!(
        agree(&repo).files[0]
            .note
            .as_ref()
            .unwrap()
            .contains("not UTF-8")
    );
}

#[test]
fn an_untracked_file_is_a_patch_that_creates_it() {
    let repo = Repo::empty();
    repo.write("notes.txt", "hello\n");
    repo.write("latin", b"caf\xe9\n");
    repo.write("nul", "a\0b");
    let ours = agree(&repo);
    let notes = file(&ours, "notes.txt");
    assert_eq!(
        notes.diff,
        "--- /dev/null\n+++ b/notes.txt\n@@ -0,0 +1 @@\n+hello"
    );
    assert_eq!((notes.additions, notes.deletions), (1, 0));
    for binary in [file(&ours, "latin"), file(&ours, "nul")] {
        assert!(binary.diff.starts_with("Binary file"));
        assert_eq!(binary.additions, 0);
    }
}

#[test]
fn an_edit_that_keeps_size_and_time_is_found() {
    let repo = Repo::with(&[("a", "old\n")]);
    repo.git("config core.trustCTime false");
    let set_time = |path: &str, time| {
        let file = fs::File::options().write(true).open(repo.path().join(path));
        file.unwrap().set_modified(time).unwrap();
    };
    let time = repo
        .path()
        .join("a")
        .metadata()
        .unwrap()
        .modified()
        .unwrap();
    repo.write("a", "new\n");
    set_time("a", time);
    set_time(".git/index", time);
    assert_eq!(paths(&agree(&repo)), ["a"]);
}

#[test]
fn every_kind_of_conflict_is_listed_as_git_lists_it() {
    let moved = lines("moved", 20);
    let repo = Repo::with(&[
        ("both", "0\n"),
        ("we-drop", "1\n"),
        ("they-drop", "2\n"),
        ("moved", &moved),
    ]);
    for (branch, dropped, edited) in [
        ("them", "they-drop", "we-drop"),
        ("us", "we-drop", "they-drop"),
    ] {
        repo.git(&format!("switch -c {branch} main"));
        repo.git(&format!("rm {dropped}"));
        repo.git(&format!("mv moved moved-by-{branch}"));
        for path in ["both", "new", edited] {
            repo.write(path, format!("{path} by {branch}\n"));
        }
        repo.commit(branch);
    }
    assert!(!repo.attempt("merge them"));
    let ours = agree(&repo);
    assert_eq!(ours.files.iter().filter(|file| file.conflicted).count(), 7);
    assert_eq!(ours.git.operation, Some(Operation::Merge));
    assert!(file(&ours, "both").diff.contains("\n+<<<<<<< HEAD\n"));
}

#[test]
fn files_that_git_is_told_not_to_look_at_are_unchanged() {
    let repo = Repo::with(&[("assumed", "1\n"), ("skipped", "1\n")]);
    repo.git("update-index --assume-unchanged assumed");
    repo.git("update-index --skip-worktree skipped");
    repo.write("assumed", "22\n");
    repo.write("skipped", "22\n");
    assert_eq!(agree(&repo).files, []);
}

#[test]
fn the_users_own_ignore_files_count() {
    let repo = Repo::with(&[("a", "1\n")]);
    for name in ["by-default", "by-config", "by-include", "by-info"] {
        repo.write(name, "x\n");
    }
    repo.write(".git/info/exclude", "by-info\n");
    let home = repo.beside("");
    home.write(".config/git/ignore", "\u{feff}by-default\r\n");
    assert_eq!(paths(&agree(&repo)), ["by-config", "by-include"]);

    home.write("ignored", "by-config\n");
    repo.git("config --global core.excludesFile ~/ignored");
    assert_eq!(paths(&agree(&repo)), ["by-default", "by-include"]);

    home.write("ignored-at-work", "by-include\n");
    home.write("work.inc", "[core]\nexcludesFile = ~/ignored-at-work\n");
    repo.git("config --global includeIf.gitdir:~/work/.path ~/work.inc");
    assert_eq!(paths(&agree(&repo)), ["by-config", "by-default"]);
}

#[test]
fn the_repositorys_settings_override_the_users() {
    let repo = Repo::with(&[("a", "1\n2\n")]);
    repo.write("a", "1\r\n3\r\n");
    repo.git("config --global core.autocrlf true");
    assert_eq!(agree(&repo).files[0].additions, 1);
    repo.git("config core.autocrlf false");
    assert_eq!(agree(&repo).files[0].additions, 2);
    repo.beside("").write(".config/git/attributes", "a -diff\n");
    assert_eq!(agree(&repo).files[0].additions, 0);
}

#[test]
fn settings_for_the_look_of_a_diff_change_nothing() {
    let repo = Repo::with(&[("a", &lines("line", 20))]);
    repo.write("a", lines("line", 21));
    let plain = agree(&repo);
    for setting in ["diff.noprefix true", "diff.context 9", "color.ui always"] {
        repo.git(&format!("config {setting}"));
    }
    assert_eq!(diff(&repo), plain);
}
