//! A real Vite server that listens only on loopback, as a phone sees it through the relay.

use gothalo_testkit::{Daemon, OUTSIDE_ADDRESS, Phone, eventually, in_rig_with_address};

use crate::program_in;

#[test]
#[ignore = "needs the rig, and Vite on AGENT_PATH"]
fn vite_is_found_under_its_pane_and_reloads_through_the_relay() {
    in_rig_with_address(async |mut home| {
        let public_url = format!("http://{OUTSIDE_ADDRESS}:5338");
        home.env.set("GOTHALO_PUBLIC_URL", public_url);
        home.write(
            "demo/index.html",
            "<script type=module src=/main.js></script>",
        );
        let script = |word: &str| format!("console.log('{word}'); import.meta.hot.accept()");
        let main = home.write("demo/main.js", script("before"));
        let daemon = Daemon::start(program_in(home)).await;
        let pane = daemon.backend.shell(main.parent()).await;
        daemon.backend.run(&pane, "vite --port 5173").await;

        let link = eventually("a link to the server", async || {
            let offered = daemon
                .phone
                .get(&format!("/suggestions?pane={pane}"))
                .await
                .json();
            let mut chips = offered["suggestions"].as_array()?.iter();
            chips.find_map(|chip| Some(chip["params"]["url"].as_str()?.to_owned()))
        })
        .await;
        let ports = daemon.phone.get("/ports").await.json();
        let mut listed = ports["ports"].as_array().unwrap().iter();
        let vite = listed.find(|server| server["port"] == 5173).unwrap();
        assert_eq!(vite["pane"], pane.as_str(), "{vite}");

        let (relay, query) = link
            .strip_prefix("http://")
            .unwrap()
            .split_once('/')
            .unwrap();
        assert!(relay.starts_with(OUTSIDE_ADDRESS), "{link}");
        let browser = Phone::new(relay, "");
        assert_eq!(browser.get("/main.js").await.status, 401);
        let opened = browser.get(&format!("/{query}")).await;
        let cookie = opened.header("set-cookie").split(';').next().unwrap();
        let fetch = async |path| {
            browser
                .request("GET", path, &[("cookie", cookie)], "")
                .await
                .text
        };
        assert!(fetch("/").await.contains("/@vite/client"));
        assert!(fetch("/main.js").await.contains("before"));

        let client = fetch("/@vite/client").await;
        let token = client
            .split("const wsToken = \"")
            .nth(1)
            .unwrap()
            .split('"')
            .next()
            .unwrap();
        let origin = format!("http://{relay}");
        let headers = [
            ("cookie", cookie),
            ("origin", &origin),
            ("sec-websocket-protocol", "vite-hmr"),
        ];
        let mut hot = browser
            .socket_with(&format!("/?token={token}"), &headers)
            .await
            .unwrap();
        hot.frame("connected").await;
        std::fs::write(&main, script("after")).unwrap();
        assert_eq!(hot.frame("update").await["updates"][0]["path"], "/main.js");
        eventually("the new script", async || {
            fetch("/main.js").await.contains("after").then_some(())
        })
        .await;
    });
}
