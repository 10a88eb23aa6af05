//! `config.json` and the environment.

use gothalo_testkit::{Daemon, Phone};
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::program;

const FILE: &str = ".gothalo/config.json";

#[tokio::test]
async fn a_complete_file_is_used_as_people_save_it_and_left_alone() {
    let program = program();
    let text = "\u{feff}{\r\n\"data_dir\": \"~/.gothalo/\", \"admin_token\": \"from-file\", \"server_id\": \"3fa94c0e7b12d865\",\r\n\r\n\
        \"server_name\": \"build-box\", \"transport\": {\"mode\": \"direct\", \"public_url\": \"https://box.example/\", \"allowed_origins\": null}}\r\n";
    let file = program.home.write(FILE, text);
    let daemon = Daemon::start(program).await;

    let info = Phone::new(&daemon.phone.addr, "from-file")
        .get("/info")
        .await
        .json();
    assert_eq!(
        [&info["server_id"], &info["server_name"]],
        ["3fa94c0e7b12d865", "build-box"]
    );
    let printed = daemon.program.stdout(&["pair"]).await;
    assert!(
        printed.contains('█')
            && printed
                .lines()
                .last()
                .unwrap()
                .starts_with(r#"{"url":"https://box.example","code":""#)
    );
    assert_eq!(std::fs::read_to_string(file).unwrap(), text);
}

#[tokio::test]
async fn what_is_generated_is_kept_and_what_the_environment_says_is_not() {
    let mut program = program();
    let file = program
        .home
        .write(FILE, r#"{"server_name": "from-file", "note": [1]}"#);
    program.home.env.set("GOTHALO_SERVER_NAME", "from-env");
    program.home.env.set("GOTHALO_ADMIN_TOKEN", "");
    let mut daemon = Daemon::start(program).await;
    let info = daemon.phone.get("/info").await.json();
    assert_eq!(info["server_name"], "from-env");

    let saved: Value = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
    let token = saved["admin_token"].as_str().unwrap();
    assert_eq!(
        (token.len(), info["server_id"].as_str().unwrap().len()),
        (48, 16)
    );
    assert_eq!(
        saved,
        json!({ "server_name": "from-file", "note": [1], "admin_token": token, "server_id": info["server_id"] })
    );
    daemon.stop(Signal::TERM).await;
    daemon.resume().await;
    assert_eq!(
        Phone::new(&daemon.phone.addr, token)
            .get("/info")
            .await
            .json(),
        info
    );
}

#[tokio::test]
async fn a_malformed_file_names_its_line_and_is_left_alone() {
    let program = program();
    let text = "{\n  \"server_name\": \"box\",\n}\n";
    let file = program.home.write(FILE, text);
    let said = program.failure(&["serve", "--addr", "127.0.0.1:0"]).await;
    assert!(
        said.starts_with(&format!("error: {} is not a valid", file.display()))
            && said.contains("line 3"),
        "{said}"
    );
    assert_eq!(std::fs::read_to_string(file).unwrap(), text);
}

#[tokio::test]
async fn a_damaged_store_is_refused_untouched() {
    let program = program();
    let garbage = "not a database, and long enough to have a header ".repeat(10);
    let file = program.home.write(".gothalo/gothalo.db", &garbage);
    let said = program.failure(&["serve", "--addr", "127.0.0.1:0"]).await;
    assert!(
        said.starts_with(&format!("error: cannot open {}", file.display())),
        "{said}"
    );
    assert_eq!(std::fs::read_to_string(file).unwrap(), garbage);
}
