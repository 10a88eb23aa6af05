use std::path::Path;
use std::time::Duration;

use herdr_client::{CliError, HerdrCli};

use crate::stage::Stage;

#[tokio::test]
async fn stopped_sessions_are_left_out_except_the_default() {
    let stage = Stage::new();
    let cli = stage.program(
        r#"[ "$*" = "session list --json" ] && echo '{"sessions":[
            {"name":"default","default":true,"running":false,"socket_path":"/a","session_dir":"/"},
            {"name":"old","default":false,"running":false,"socket_path":"/b"},
            {"name":"lab","default":false,"running":true,"socket_path":"/c"}]}'"#,
    );
    let sessions = cli.sessions().await.unwrap();
    let found: Vec<_> = sessions
        .iter()
        .map(|s| (s.name.as_str(), s.socket_path.to_str().unwrap()))
        .collect();
    assert_eq!(found, [("default", "/a"), ("lab", "/c")]);
}

#[tokio::test]
async fn the_program_sees_only_the_environment_that_it_was_given() {
    assert!(std::env::var_os("CARGO_PKG_NAME").is_some());
    let stage = Stage::new();
    let cli = stage.program(r#"echo "{\"socket\":\"$HOME/$*$CARGO_PKG_NAME\"}""#);
    assert_eq!(
        cli.socket_path("lab").await.unwrap(),
        stage.path("--session lab status server --json")
    );
    assert!(!format!("{cli:?}").contains("/usr/bin"));
}

#[tokio::test]
async fn kinds_come_from_the_help_or_else_the_usage() {
    for script in [
        r"printf -- '--mode [possible values: x]\n--kind <KIND>\r\n [possible\n values: pi,\n claude]'",
        r"echo '--kind <KIND> [possible values: pi, claude]' >&2; exit 1",
        r#"[ "$*" = agent ] && echo '  kinds: pi|claude' >&2; exit 2"#,
    ] {
        let stage = Stage::new();
        assert_eq!(
            stage.program(script).agent_kinds().await.unwrap(),
            ["pi", "claude"],
            "{script}"
        );
    }
    let stage = Stage::new();
    let error = stage
        .program("echo 'kinds: '")
        .agent_kinds()
        .await
        .unwrap_err();
    assert!(error.to_string().contains("lists no kinds"), "{error}");
}

#[tokio::test]
async fn a_failing_program_is_named_with_the_cause() {
    for (script, says) in [
        (
            r"printf 'bad\033config\n' >&2; exit 3",
            "bad config (exit status: 3)",
        ),
        ("echo '{}'", "missing field `sessions`"),
        ("exec yes", "printed over"),
        ("exec yes >&2", "printed over"),
    ] {
        let stage = Stage::new();
        let error = stage
            .program(script)
            .sessions()
            .await
            .unwrap_err()
            .to_string();
        assert!(
            error.contains("herdr session list --json") && error.contains(says),
            "{error}"
        );
    }
    let stage = Stage::new();
    let missing = HerdrCli::new(stage.path("missing"), [("HOME", Path::new("/"))]);
    assert!(matches!(
        missing.sessions().await,
        Err(CliError::Run { .. })
    ));
}

#[tokio::test]
async fn a_hung_program_times_out() {
    let stage = Stage::new();
    let cli = stage
        .program("exec sleep 600")
        .with_timeout(Duration::from_millis(50));
    assert!(matches!(
        cli.sessions().await,
        Err(CliError::Timeout { .. })
    ));
}
