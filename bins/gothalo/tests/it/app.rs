//! The web app's files, and the link that pairs it.

use std::io::Read;
use std::path::Path;

use flate2::read::GzDecoder;
use gothalo_core::outbound::{Limits, Outbound};
use gothalo_testkit::{Daemon, Home, PATIENCE, Phone};
use serde_json::json;

use crate::desk::Desk;
use crate::{program, program_in};

const DIST: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../../crates/gothalo-http/web/dist"
);
const NOT_FOUND: (u16, &str) = (404, "404 page not found");

/// Pairs with a code, and gives the status.
async fn pair(addr: &str, code: &str) -> u16 {
    let stranger = Phone::new(addr, "");
    stranger.post("/pair", json!({ "code": code })).await.status
}

#[tokio::test]
async fn the_app_needs_no_token_and_is_never_stuck_in_a_cache() {
    let daemon = Daemon::start_alone(program()).await;
    let browser = Phone::new(&daemon.phone.addr, "");
    let built = |name: &str| std::fs::read_to_string(Path::new(DIST).join(name)).unwrap();

    let page = browser.get("/?from=home").await;
    assert_eq!(page.text, built("index.html"));
    assert_eq!(page.header("content-type"), "text/html; charset=utf-8");
    for rule in ["script-src 'self';", "frame-ancestors 'none'"] {
        assert!(page.header("content-security-policy").contains(rule));
    }
    let worker = browser.get("/sw.js").await;
    assert_eq!(worker.header("cache-control"), "no-cache");
    assert_eq!(page.header("cache-control"), "no-cache");
    for (held, status) in [(page.header("etag"), 304), (worker.header("etag"), 200)] {
        let asked = [("if-none-match", held)];
        assert_eq!(browser.request("GET", "/", &asked, "").await.status, status);
    }
    let manifest = browser.get("/manifest.webmanifest").await;
    assert_eq!(manifest.header("content-type"), "application/manifest+json");

    let mut quoted = page.text.split('"');
    let script = quoted.find(|part| part.contains("assets/") && part.ends_with(".js"));
    let script = script.unwrap().trim_start_matches(['.', '/']);
    let refusing = [("accept-encoding", "gzip;q=0, br")];
    let path = format!("/{script}");
    let plain = browser.request("GET", &path, &refusing, "").await;
    assert_eq!(plain.text, built(script));
    assert!(plain.header("content-type").contains("javascript"));
    assert!(plain.header("cache-control").contains("immutable"));

    let request = http::Request::get(format!("http://{}{path}", browser.addr))
        .header("accept-encoding", "br, GZIP;q=0.5")
        .body("".into());
    let limits = Limits {
        time: PATIENCE,
        bytes: usize::MAX,
    };
    let client = gothalo_http::HttpClient::default();
    let packed = client.send(request.unwrap(), limits).await.unwrap();
    assert_eq!(packed.headers()["content-encoding"], "gzip");
    let mut unpacked = String::new();
    let mut decoder = GzDecoder::new(&packed.body()[..]);
    decoder.read_to_string(&mut unpacked).unwrap();
    assert_eq!(unpacked, plain.text);

    for path in ["/nothing", "/assets/", "/assets/gone.js"] {
        assert_eq!(browser.get(path).await.error(), NOT_FOUND);
    }
    assert_eq!(browser.post("/", json!({})).await.error(), NOT_FOUND);
}

#[tokio::test]
async fn a_directory_replaces_the_app_but_no_route() {
    let mut home = Home::default();
    home.write("site/index.html", "<script>start()</script>");
    home.write("site/assets/canvas kit.wasm", "wasm");
    home.write("site/info", "not the route");
    home.write("private.txt", "outside");
    home.env.set("GOTHALO_WEB_DIR", "~/site/");
    let daemon = Daemon::start_alone(program_in(home)).await;
    let browser = Phone::new(&daemon.phone.addr, "");

    let page = browser.get("/").await;
    assert_eq!(page.text, "<script>start()</script>");
    let policy = page.header("content-security-policy");
    assert_eq!(policy, "frame-ancestors 'none'");
    let asset = browser.get("/assets/canvas%20kit.wasm").await;
    assert_eq!(asset.header("content-type"), "application/wasm");
    assert_eq!(asset.header("cache-control"), "no-cache");
    assert_eq!(browser.get("/info").await.status, 401);
    for path in ["/sw.js", "/../private.txt", "/%2e%2e/private.txt"] {
        assert_eq!(browser.get(path).await.error(), NOT_FOUND);
    }
}

#[tokio::test]
async fn a_code_pairs_from_its_link_or_as_a_person_types_it() {
    let mut home = Home::default();
    home.env.set("GOTHALO_PUBLIC_URL", "https://box.example/");
    let daemon = Daemon::start_alone(program_in(home)).await;
    let printed = daemon.program.stdout(&["pair", "--web"]).await;
    let link = printed.lines().last().unwrap();
    let code = link.strip_prefix("https://box.example/#pair=").unwrap();
    assert!(printed.contains('█'), "{printed}");
    assert_eq!(pair(&daemon.phone.addr, code).await, 200);

    let typed = gothalo_testkit::eventually("a code with a 0 or a 1", async || {
        let said = daemon.program.output(&["pair", "--web"]).await.stderr;
        let said = String::from_utf8(said).unwrap();
        let spelled = &said.split_once("type ").unwrap().1[..9];
        let misread = spelled.replace('0', "O").replace('1', "l");
        (misread != spelled).then(|| misread.replace('-', " – "))
    })
    .await;
    assert_eq!(pair(&daemon.phone.addr, &typed).await, 200);
}

#[tokio::test]
async fn serve_shows_a_link_in_a_terminal_until_a_device_is_paired() {
    let program = program();
    let serve = ["serve", "--addr", "127.0.0.1:0"];
    let mut desk = Desk::open(&program, &serve);
    let shown = desk.wrote("It pairs one device.").await;
    let link = shown.lines().find_map(|line| line.strip_prefix("http://"));
    let (addr, code) = link.unwrap().trim().split_once("/#pair=").unwrap();
    assert_eq!(pair(addr, code).await, 200);
    desk.press("\x03");
    assert_eq!(desk.exit().await, 0);

    let mut desk = Desk::open(&program, &serve);
    desk.wrote("listening on").await;
    desk.press("\x03");
    assert!(!desk.wrote("stopping").await.contains("#pair="));
}
