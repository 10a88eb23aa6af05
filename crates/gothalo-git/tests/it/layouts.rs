//! The ways in which a repository can be laid out on disk.

use std::fs;

use gothalo_core::git::{Base, DeleteBranch, Diff, DiffRequest, Git, GitError};

use crate::oracle::{agree, agree_since};
use crate::{Repo, diff, file, gix, lines, paths, since};

fn edit(repo: &Repo) {
    repo.write("src/a", "edited\n");
    repo.write("staged", "new\n");
    repo.git("add staged");
    repo.write("src/untracked", "new\n");
    assert_eq!(paths(&agree(repo)), ["src/a", "staged", "src/untracked"]);
}

fn project() -> Repo {
    Repo::with(&[("src/a", "a\n"), ("docs/deep/b", "b\n"), ("top", "top\n")])
}

#[test]
fn outside_a_work_tree_there_is_nothing() {
    let repo = project();
    repo.git("clone --bare . ../bare.git");
    let places = [
        repo.beside(""),
        repo.beside("gone"),
        repo.beside("bare.git"),
        repo.inside(".git/refs"),
    ];
    for place in places {
        assert_eq!(diff(&place), Diff::default(), "{place:?}");
        assert_eq!(gix(&place).branch(place.path()), None);
    }
}

#[test]
fn an_agent_in_a_subdirectory_sees_the_whole_tree() {
    let repo = project();
    edit(&repo);
    std::os::unix::fs::symlink(repo.path().join("docs"), repo.beside("shortcut").path()).unwrap();
    for place in [repo.inside("docs/deep/"), repo.beside("shortcut")] {
        assert_eq!(diff(&place), diff(&repo));
        assert_eq!(gix(&place).branch(place.path()).unwrap(), "main");
    }
}

#[test]
fn a_linked_worktree_has_its_own_top_branch_and_index() {
    let repo = project();
    repo.git("worktree add ../linked -b fix/login");
    let linked = repo.beside("linked");
    edit(&linked);
    let ours = diff(&linked);
    assert_eq!(ours.git.root, linked.path().to_str().unwrap());
    assert_eq!(ours.branch, "fix/login");
    assert_eq!(gix(&linked).branch(linked.path()).unwrap(), "fix/login");
    assert_eq!(agree(&repo).files, []);
}

#[test]
fn a_worktree_of_a_bare_repository_is_a_work_tree() {
    let repo = project();
    repo.git("clone --bare . ../bare.git");
    repo.beside("bare.git").git("worktree add ../linked main");
    edit(&repo.beside("linked"));
}

#[test]
fn every_index_and_object_format_reads_alike() {
    for setup in [
        "update-index --index-version 4",
        "update-index --split-index",
        "gc",
        "config core.abbrev 12",
    ] {
        let repo = project();
        repo.git(setup);
        edit(&repo);
    }
    let repo = Repo::uninitialised();
    repo.git("init --object-format=sha256");
    repo.write("src/a", "a\n");
    repo.commit("First");
    edit(&repo);
    assert_eq!(gix(&repo).branch(repo.path()).unwrap(), "main");
}

#[test]
fn a_sparse_checkout_does_not_call_absent_files_deleted() {
    for index in ["--sparse-index", "--no-sparse-index"] {
        let repo = project();
        let first = repo.git("rev-parse HEAD");
        repo.write("docs/deep/b", "second\n");
        repo.commit("Second");
        repo.git(&format!("sparse-checkout set --cone {index} src"));
        assert!(!repo.path().join("docs").exists());
        edit(&repo);
        let ours = agree_since(&repo, Base::Commit("HEAD~".into()), &first);
        assert_eq!(ours.files[0].path, "docs/deep/b");

        repo.write("docs/deep/b", "brought back\n");
        assert_eq!(agree(&repo).files[0].path, "docs/deep/b");
    }
}

#[test]
fn a_shallow_clone_counts_what_it_has_and_says_what_it_lacks() {
    let origin = project();
    origin.git("branch old");
    origin.commit("Second");
    let tip = origin.commit("Third");
    origin.git("switch old");
    origin.commit("Aside");
    origin.git("switch main");
    origin.git(&format!(
        "clone --depth 1 --no-single-branch file://{} ../shallow",
        origin.path().display()
    ));

    let repo = origin.beside("shallow");
    repo.git("switch -c work");
    repo.commit("Work");
    edit(&repo);
    assert_eq!(agree_since(&repo, Base::Branch, &tip).git.ahead, 1);

    repo.git("switch -f old");
    let state = diff(&repo).git;
    let counts = repo.git("rev-list --left-right --count HEAD...origin/main");
    assert_eq!(format!("{}\t{}", state.ahead, state.behind), counts);
    let error = gix(&repo)
        .diff(repo.path(), &since(Base::Branch))
        .unwrap_err();
    assert!(error.to_string().contains("shallow clone"), "{error}");
}

#[test]
fn a_partial_clone_names_the_content_that_it_lacks() {
    let origin = project();
    origin.write("top", "second\n");
    origin.commit("Second");
    origin.git("config uploadpack.allowFilter true");
    origin.git(&format!(
        "clone --filter=blob:none file://{} ../partial",
        origin.path().display()
    ));
    let repo = origin.beside("partial");
    edit(&repo);
    let ours = crate::ask(&repo, since(Base::Commit("HEAD~".into())));
    assert!(
        file(&ours, "top")
            .note
            .as_ref()
            .unwrap()
            .contains("not been fetched")
    );
}

#[test]
fn submodules_are_listed_as_git_lists_them() {
    let repo = project();
    repo.git("clone . ../library");
    let names = [
        "clean",
        "dirty",
        "ignored",
        "littered",
        "moved",
        "removed",
        "unfetched",
    ];
    for name in names {
        repo.git(&format!("submodule add ../library {name}"));
    }
    repo.git("config -f .gitmodules submodule.ignored.ignore dirty");
    agree(&repo);
    repo.commit("Add submodules");

    repo.write("dirty/top", "edited\n");
    repo.write("ignored/top", "edited\n");
    repo.write("littered/new", "new\n");
    repo.inside("moved").commit("Moved");
    fs::remove_dir_all(repo.path().join("removed")).unwrap();
    repo.git("submodule deinit unfetched");
    repo.git("clone ../library nested");
    let ours = agree(&repo);
    assert_eq!(
        paths(&ours),
        ["dirty", "littered", "moved", "removed", "nested/"]
    );
    assert!(file(&ours, "dirty").diff.ends_with("-dirty"));
    assert_eq!(paths(&agree(&repo.inside("dirty"))), ["top"]);
}

#[test]
fn a_reftable_repository_is_refused_by_name() {
    let repo = Repo::uninitialised();
    if !repo.attempt("init --ref-format=reftable") {
        // Git before 2.45 cannot make one, so its two marks are written by hand.
        repo.git("init");
        repo.git("config core.repositoryFormatVersion 1");
        repo.git("config extensions.refStorage reftable");
        repo.write(".git/HEAD", "ref: refs/heads/.invalid\n");
    }
    let deletion = DeleteBranch {
        repo_root: repo.path().to_owned(),
        branch: "work".into(),
        ..DeleteBranch::default()
    };
    let git = gix(&repo);
    let errors = [
        git.diff(repo.path(), &DiffRequest::default()).unwrap_err(),
        git.delete_branch(&deletion).unwrap_err(),
    ];
    for error in errors {
        assert!(
            matches!(&error, GitError::Unanswerable(why) if why.contains("reftable")),
            "{error}"
        );
    }
    assert_eq!(git.branch(repo.path()), None);
}

#[test]
fn lfs_files_are_compared_as_pointers() {
    let pointer = |oid: &str| {
        format!("version https://git-lfs.github.com/spec/v1\noid sha256:{oid}\nsize 4\n")
    };
    // The SHA-256 sums of "foo\n" and "bar\n".
    let foo = pointer("b5bb9d8014a0f9b1d61e21e796d78dccdf1352f23cd32812f4850b878ae4944c");
    let bar = "7d865e959b2466918c9863afca942d0fb89d7c9ac0c99bafc3749504ded97730";
    let attributes = "*.bin filter=lfs diff=lfs merge=lfs -text\n";
    let names = ["edited.bin", "fetched.bin", "unfetched.bin"];
    let mut files = names.map(|name| (name, foo.as_str())).to_vec();
    files.push((".gitattributes", attributes));
    let repo = Repo::with(&files);
    // Reading the tree again forgets the pointers' sizes, which a real checkout never records.
    repo.git("read-tree HEAD");
    repo.run(&[
        "config",
        "--global",
        "filter.lfs.process",
        "git-lfs filter-process",
    ]);
    repo.write("fetched.bin", "foo\n");
    repo.write("edited.bin", "bar\n");

    let ours = diff(&repo);
    assert_eq!(paths(&ours), ["edited.bin"]);
    assert!(
        ours.files[0]
            .diff
            .ends_with(&format!("\n+oid sha256:{bar}\n size 4"))
    );
}

#[test]
fn a_damaged_repository_is_an_error_and_not_a_clean_tree() {
    for (path, content) in [
        (".git/index", lines("junk", 20)),
        (".git/index", String::new()),
        (".git/config", "[core".into()),
    ] {
        let repo = project();
        repo.write(path, content);
        let error = gix(&repo).state(repo.path()).unwrap_err();
        assert!(matches!(error, GitError::Failed { .. }), "{error}");
    }
}
