use std::fs;

use crate::xtask;

#[test]
#[ignore = "needs npm"]
fn a_bundle_that_differs_from_its_source_is_named_and_rebuilt() {
    let root = tempfile::tempdir().unwrap();
    let (root, app) = (root.path(), root.path().join("crates/gothalo-http/web"));
    fs::create_dir_all(app.join("src")).unwrap();
    let write = |name: &str, text: &str| fs::write(app.join(name), text).unwrap();
    write("package.json", r#"{"scripts": {"build": "cp -R src/."}}"#);
    write("package-lock.json", r#"{"lockfileVersion": 3}"#);
    write("src/index.html", "one");
    write("src/old.js", "");
    xtask(root, &["web"]).unwrap();
    xtask(root, &["web", "--check"]).unwrap();

    write("src/index.html", "two");
    fs::rename(app.join("src/old.js"), app.join("src/new.js")).unwrap();
    assert_eq!(
        xtask(root, &["web", "--check"]).unwrap_err(),
        "error: crates/gothalo-http/web/dist is out of date; run `cargo xtask web`\n  \
         index.html differs\n  new.js is missing\n  old.js is no longer built\n"
    );
    xtask(root, &["web"]).unwrap();
    xtask(root, &["web", "--check"]).unwrap();

    fs::remove_file(app.join("src/index.html")).unwrap();
    assert!(xtask(root, &["web"]).unwrap_err().contains("no index.html"));
    assert_eq!(fs::read(app.join("dist/index.html")).unwrap(), b"two");
}
