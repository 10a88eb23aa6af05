//! A read runs nothing, writes nothing, and stays inside the work tree.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use gothalo_core::git::{Base, DeleteBranch, FileStatus, Git, GitError, LineRange};

use crate::oracle::agree;
use crate::{Repo, ask, diff, file, gix, lines, paths, since};

fn read_everything(repo: &Repo) {
    let git = gix(repo);
    assert!(diff(repo).git.dirty);
    assert!(ask(repo, since(Base::Branch)).git.dirty);
    git.excerpt(repo.path(), "a", LineRange::new(1, 1)).unwrap();
    git.branch_facts(repo.path(), "main").unwrap();
    git.branch(repo.path()).unwrap();
}

/// Makes every setting and hook that can name a program leave `ran` in the home directory.
fn arm(repo: &Repo) {
    let program = format!(
        "#!/bin/sh\n: > '{}'\nexit 1\n",
        repo.beside("ran").path().display()
    );
    let hooks = repo.beside("hooks");
    for name in ["program", "post-index-change", "reference-transaction"] {
        hooks.write(name, &program);
        fs::set_permissions(hooks.path().join(name), fs::Permissions::from_mode(0o755)).unwrap();
    }
    let program = hooks.path().join("program");
    repo.run(&["config", "core.hooksPath", hooks.path().to_str().unwrap()]);
    for key in [
        "filter.one.clean",
        "filter.one.smudge",
        "filter.two.process",
        "filter.lfs.process",
        "diff.one.textconv",
        "diff.one.command",
        "diff.external",
        "core.pager",
        "core.fsmonitor",
    ] {
        repo.run(&["config", key, program.to_str().unwrap()]);
    }
}

#[test]
fn no_program_named_by_a_repository_runs() {
    let attributes = "a filter=one diff=one\nb filter=two\nc diff=one\nd filter=lfs\nmoved* filter=one diff=one\n";
    let moved = lines("moved", 20);
    let mut files = ["a", "b", "c", "d"].map(|name| (name, "old\n")).to_vec();
    files.extend([(".gitattributes", attributes), ("moved", &moved)]);
    let repo = Repo::with(&files);
    repo.git("clone . ../library");
    repo.git("submodule add ../library library");
    repo.commit("Library");
    repo.git("branch merged");
    repo.git("mv moved moved-to");
    repo.write("moved-to", moved + "more\n");
    repo.git("add moved-to");
    for place in [repo.clone(), repo.inside("library")] {
        ["a", "b", "c", "d"]
            .iter()
            .for_each(|name| place.write(name, "new\n"));
        arm(&place);
    }

    read_everything(&repo);
    let deletion = DeleteBranch {
        repo_root: repo.path().to_owned(),
        branch: "merged".into(),
        ..DeleteBranch::default()
    };
    gix(&repo).delete_branch(&deletion).unwrap();
    let ours = diff(&repo);
    assert!(!repo.beside("ran").path().exists());
    assert!(
        file(&ours, "a")
            .note
            .as_ref()
            .unwrap()
            .contains("\"one\" filter")
    );
    assert!(!file(&ours, "a").diff.contains("new"));
    assert!(file(&ours, "c").diff.ends_with("-old\n+new"));

    repo.attempt("diff HEAD");
    assert!(
        repo.beside("ran").path().exists(),
        "git itself would have run one"
    );
}

#[test]
fn an_untouched_file_behind_a_filter_is_clean() {
    let repo = Repo::empty();
    repo.run(&["config", "filter.upper.clean", "tr a-z A-Z"]);
    repo.write(".gitattributes", "a filter=upper\nb filter=unconfigured\n");
    repo.write("a", "lower\n");
    repo.write("b", "old\n");
    repo.commit("First");
    repo.write("b", "new\n");
    assert_eq!(paths(&agree(&repo)), ["b"]);
}

fn stamps(dir: &Path, found: &mut BTreeMap<PathBuf, (u64, i64, i64)>) {
    let facts = dir.symlink_metadata().unwrap();
    found.insert(
        dir.to_owned(),
        (facts.ino(), facts.ctime(), facts.ctime_nsec()),
    );
    for entry in fs::read_dir(dir).into_iter().flatten() {
        stamps(&entry.unwrap().path(), found);
    }
}

#[test]
fn a_read_writes_nothing_and_needs_no_lock() {
    let repo = Repo::with(&[("a", "old\n"), ("touched", "same\n")]);
    repo.write("a", "new\n");
    // Git would refresh the index on seeing this file's new time.
    repo.write("touched", "same\n");
    for locked in [false, true] {
        if locked {
            repo.write(".git/index.lock", "");
        }
        let (mut before, mut after) = Default::default();
        stamps(repo.path(), &mut before);
        read_everything(&repo);
        stamps(repo.path(), &mut after);
        assert_eq!(before, after);
        assert_eq!(paths(&diff(&repo)), ["a"]);
    }
}

#[test]
fn links_are_shown_and_never_followed() {
    let repo = Repo::with(&[("dir/key", "old\n"), ("file", "old\n")]);
    let outside = repo.beside("outside");
    outside.write("key", "SECRET\n");
    outside.write("ignore", "*\n");
    outside.write(".gitattributes", "* -diff\n");
    fs::remove_dir_all(repo.path().join("dir")).unwrap();
    fs::remove_file(repo.path().join("file")).unwrap();
    for (name, target) in [
        ("dir", ""),
        ("file", "key"),
        ("new", "key"),
        (".gitignore", "ignore"),
    ] {
        symlink(format!("../outside/{target}"), repo.path().join(name)).unwrap();
    }

    let ours = diff(&repo);
    assert_eq!(
        paths(&ours),
        ["dir/key", "file", ".gitignore", "dir", "new"]
    );
    assert!(!format!("{ours:?}").contains("SECRET"));
    assert_eq!(file(&ours, "dir/key").status, FileStatus::Deleted);
    assert!(
        file(&ours, "dir/key").diff.ends_with("\n-old"),
        "outside attributes were read"
    );
    assert!(file(&ours, "new").diff.contains("\n+../outside/key\n"));
}

#[test]
fn a_forged_index_cannot_name_a_file_outside() {
    let repo = Repo::with(&[("UP/secret", "old\n"), ("_git/config", "old\n")]);
    repo.beside("").write("secret", "SECRET\n");
    repo.git("config user.signingKey SECRET");
    let index = fs::read(repo.path().join(".git/index")).unwrap();
    let forge =
        |index: Vec<u8>, from: &str, to: &str| gix::bstr::ByteSlice::replace(&index[..], from, to);
    repo.write(
        ".git/index",
        forge(forge(index, "UP", ".."), "_git", ".git"),
    );
    repo.git("update-ref -d HEAD");

    let ours = diff(&repo);
    assert_eq!(paths(&ours)[..2], ["../secret", ".git/config"]);
    assert!(!format!("{ours:?}").contains("SECRET"));
}

#[test]
fn a_repository_cannot_move_its_work_tree_elsewhere() {
    let repo = Repo::with(&[]);
    repo.git("config core.worktree ../..");
    let error = gix(&repo).excerpt(repo.path(), ".gitconfig", LineRange::new(1, 1));
    assert!(matches!(error, Err(GitError::Unanswerable(why)) if why.contains("core.worktree")));
}

#[test]
fn a_pipe_is_never_opened() {
    let repo = Repo::with(&[("a", "old\n")]);
    fs::remove_file(repo.path().join("a")).unwrap();
    let mut mkfifo = std::process::Command::new("mkfifo");
    assert!(
        mkfifo
            .args(["a", "untracked"])
            .current_dir(repo.path())
            .status()
            .unwrap()
            .success()
    );
    let ours = diff(&repo);
    assert_eq!(paths(&ours), ["a"]);
    assert!(
        ours.files[0]
            .note
            .as_ref()
            .unwrap()
            .contains("not a regular file")
    );
    let excerpt = gix(&repo).excerpt(repo.path(), "a", LineRange::new(1, 1));
    assert!(matches!(excerpt, Err(GitError::NotFound(_))));
}
