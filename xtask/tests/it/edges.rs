use std::fs;

use crate::xtask;

/// Checks a workspace of these members, each with the given end to its manifest. The stand-ins for
/// outside crates are path dependencies, so Cargo needs no registry.
fn check(members: &[(&str, &str)], binary_lines: usize) -> Result<String, String> {
    let dir = tempfile::tempdir().unwrap();
    let write = |path: &str, text: &str| {
        let path = dir.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    };
    let package = |folder: &str, name: &str, rest: &str| {
        write(
            &format!("{folder}/{name}/Cargo.toml"),
            &format!("[package]\nname = '{name}'\nedition = '2024'\n{rest}"),
        );
        write(&format!("{folder}/{name}/src/lib.rs"), "");
    };
    write(
        "Cargo.toml",
        "[workspace]\nresolver = '3'\nmembers = ['crates/*']\nexclude = ['outside']",
    );
    for name in ["http", "hyper-util", "hyperloglog", "aws-lc-sys"] {
        package("outside", name, "");
    }
    package(
        "outside",
        "fetch",
        "[dependencies]\nhyper-util.path = '../hyper-util'",
    );
    for (name, rest) in members {
        package("crates", name, rest);
    }
    write("bins/gothalo/src/main.rs", "\n");
    write(
        "bins/gothalo/src/more/wiring.rs",
        &"\n".repeat(binary_lines - 1),
    );
    xtask(dir.path(), &["edges"])
}

#[test]
fn allowed_edges_and_test_dependencies_pass() {
    let core = "[dependencies]
        herdr-proto.path = '../herdr-proto'
        http.path = '../../outside/http'
        hyperloglog.path = '../../outside/hyperloglog'
        [dev-dependencies]
        herdr-host.path = '../herdr-host'
        fetch.path = '../../outside/fetch'";
    check(
        &[
            ("herdr-proto", ""),
            ("herdr-host", ""),
            ("gothalo-core", core),
        ],
        399,
    )
    .unwrap();
}

#[test]
fn every_broken_rule_is_named() {
    let members = [
        (
            "gothalo-core",
            "[dependencies]\nfetch.path = '../../outside/fetch'",
        ),
        (
            "herdr-host",
            "[dependencies]\ngothalo-core.path = '../gothalo-core'",
        ),
        (
            "gothalo-http",
            "[dependencies]\naws-lc-sys.path = '../../outside/aws-lc-sys'",
        ),
        ("gothalo-misc", ""),
    ];
    let error = check(&members, 400).unwrap_err();
    for problem in [
        "gothalo-core must not reach hyper-util: gothalo-core -> fetch -> hyper-util",
        "herdr-host must not depend on gothalo-core",
        "gothalo-http must not reach aws-lc-sys",
        "gothalo-misc has no rule",
        "bins/gothalo/src has 400 lines",
    ] {
        assert!(error.contains(problem), "{error}");
    }
}
