//! `/image` and `/file`.

use std::fs;
use std::io::{Cursor, Write};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use gothalo_core::PaneRef;
use gothalo_core::machine::{Files, UploadKind, Uploaded};
use gothalo_system::Disk;
use gothalo_testkit::{Home, Phone, Reply, TestBridge};
use jiff::{Timestamp, ToSpan};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use super::with_files;

const PNG: &[u8] = b"\x89PNG\r\n\x1a\n";

/// A shell in an empty project.
struct Project {
    bridge: TestBridge,
    pane: PaneRef,
    dir: PathBuf,
}

impl Project {
    async fn open() -> Self {
        let bridge = with_files().await;
        let dir = bridge.home.path().join("shop");
        fs::create_dir(&dir).unwrap();
        let pane = bridge.backend.shell(Some(&dir)).await;
        Self { bridge, pane, dir }
    }

    async fn send(&self, route: &str, body: &[u8], headers: &[(&str, &str)]) -> Reply {
        let path = format!("{route}?pane={}&name=evil.sh", self.pane);
        self.bridge
            .phone
            .request("POST", &path, headers, body.to_vec())
            .await
    }
}

/// Posts the end of a request's head and what follows as it is. If that ends in `cut`, it hangs up.
pub(crate) async fn send_raw(phone: &Phone, path: &str, rest: &[u8]) -> String {
    let head = format!(
        "POST {path}&token={} HTTP/1.1\r\nHost: localhost\r\n",
        phone.token
    );
    let mut stream = TcpStream::connect(&phone.addr).await.unwrap();
    stream
        .write_all(&[head.as_bytes(), rest].concat())
        .await
        .unwrap();
    if rest.ends_with(b"cut") {
        stream.shutdown().await.unwrap();
    }
    let mut reply = String::new();
    stream.read_to_string(&mut reply).await.unwrap();
    reply
}

fn names(dir: &Path) -> Vec<String> {
    let entries = dir.read_dir().unwrap();
    let mut names: Vec<_> = entries
        .map(|it| it.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}

fn zip_of(parts: &[&str]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for part in parts {
        zip.start_file(*part, zip::write::SimpleFileOptions::default())
            .unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn padded(start: &[u8], length: usize) -> Vec<u8> {
    [start, &vec![7; length - start.len()]].concat()
}

#[tokio::test]
async fn the_content_alone_decides_the_type_and_the_name() {
    let project = Project::open().await;
    let docx = zip_of(&[
        "[Content_Types].xml",
        "word/document.xml",
        "ppt/embedded.xml",
    ]);
    let accepted = [
        (
            "/image",
            padded(PNG, 10 << 20),
            "images",
            "png",
            "image/png",
        ),
        (
            "/image",
            b"\xff\xd8\xff".to_vec(),
            "images",
            "jpg",
            "image/jpeg",
        ),
        ("/image", b"GIF89a".to_vec(), "images", "gif", "image/gif"),
        (
            "/image",
            b"RIFF1234WEBPVP8 ".to_vec(),
            "images",
            "webp",
            "image/webp",
        ),
        (
            "/file",
            padded(b"%PDF-1.7", 25 << 20),
            "files",
            "pdf",
            "application/pdf",
        ),
        (
            "/file",
            docx.clone(),
            "files",
            "docx",
            "wordprocessingml.document",
        ),
        (
            "/file",
            zip_of(&["ppt/presentation.xml"]),
            "files",
            "pptx",
            "presentationml.presentation",
        ),
    ];
    for (route, body, folder, extension, content_type) in accepted {
        let reply = project
            .send(route, &body, &[("content-type", "text/html")])
            .await
            .json();
        let text = |field: &str| reply[field].as_str().unwrap();
        let relative = text("relative_path");
        assert!(
            relative.starts_with(&format!(".gothalo/{folder}/20")),
            "{reply}"
        );
        assert!(
            relative.ends_with(extension) && text("content_type").ends_with(content_type),
            "{reply}"
        );
        assert_eq!(Path::new(text("path")), project.dir.join(relative));
        assert!(fs::read(text("path")).unwrap() == body && reply["bytes"] == body.len());
        let other = if route == "/file" { "/image" } else { "/file" };
        assert_eq!(
            project
                .send(other, &body[..body.len().min(999)], &[])
                .await
                .error()
                .0,
            415
        );
    }
    // This is how the SHA-256 of `GIF89a` begins.
    let images = names(&project.dir.join(".gothalo/images"));
    assert!(
        images.iter().any(|name| &name[15..] == "-610f5ae4.gif"),
        "{images:?}"
    );
    assert_eq!(
        fs::read(project.dir.join(".gothalo/.gitignore")).unwrap(),
        b"*\n"
    );

    let legacy = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1";
    for body in [
        &zip_of(&["xl/workbook.xml"])[..],
        &docx[..docx.len() - 30],
        legacy,
        b"%PDF",
    ] {
        let reply = project.send("/file", body, &[]).await;
        assert!(
            matches!(reply.error(), (415, line) if line.contains("convert")),
            "{reply:?}"
        );
    }
}

#[tokio::test]
async fn an_upload_follows_a_shell_to_its_new_directory_and_a_retry_writes_nothing() {
    let project = Project::open().await;
    let backend = &project.bridge.backend;
    backend
        .run(&project.pane, "mkdir web; cd web; echo at$((1))")
        .await;
    backend.wait_for(&project.pane, "at1").await;
    let key = [("idempotency-key", "one")];
    let first = project.send("/image", PNG, &key).await.json();
    let folder = project.dir.join("web/.gothalo/images");
    fs::remove_file(folder.join(&names(&folder)[0])).unwrap();
    assert_eq!(project.send("/image", PNG, &key).await.json(), first);
    assert_eq!(project.send("/image", b"GIF89a", &key).await.error().0, 422);
    assert_eq!(names(&folder), [""; 0]);
}

#[tokio::test]
async fn an_upload_that_is_cut_too_large_or_one_too_many_leaves_nothing() {
    let project = Project::open().await;
    let data_dir = project.bridge.home.path().join(".gothalo");
    let before = names(&data_dir);
    let chunked = [
        b"Transfer-Encoding: chunked\r\n\r\nA00001\r\n",
        &*padded(PNG, (10 << 20) + 1),
    ]
    .concat();
    let cases: [(_, &[u8], _, _); 4] = [
        (
            "/image",
            b"Content-Length: 99\r\n\r\nGIF89a cut",
            400,
            "the upload was cut off; nothing was kept",
        ),
        (
            "/image",
            b"Content-Length: 10485761\r\n\r\n",
            413,
            "the image is over 10 MiB",
        ),
        (
            "/file",
            b"Content-Length: 26214401\r\n\r\n",
            413,
            "the document is over 25 MiB",
        ),
        ("/image", &chunked, 413, "the image is over 10 MiB"),
    ];
    for (route, rest, status, line) in cases {
        let reply = send_raw(&project.bridge.phone, &format!("{route}?pane=w1:p1"), rest).await;
        assert!(
            reply.starts_with(&format!("HTTP/1.1 {status}")) && reply.contains(line),
            "{reply}"
        );
    }
    let mut under_way = Vec::new();
    for _ in 0..32 {
        under_way.push(
            project
                .bridge
                .core()
                .begin_upload(UploadKind::Image, 0)
                .await
                .unwrap(),
        );
    }
    assert_eq!(project.send("/image", PNG, &[]).await.error().0, 429);
    assert_eq!((names(&project.dir), names(&data_dir)), (vec![], before));
    under_way.clear();
    project.send("/image", PNG, &[]).await.json();
}

#[tokio::test]
async fn no_link_in_the_project_redirects_writing_or_pruning() {
    let (project, away) = (Project::open().await, Home::default());
    let old = "20200101-000000-00000000.png";
    let target = away
        .write(&format!("t/{old}"), "")
        .parent()
        .unwrap()
        .to_owned();
    let top = project.dir.join(".gothalo");
    for link in [top.clone(), top.join("images")] {
        symlink(&target, &link).unwrap();
        let reply = project.send("/image", PNG, &[]).await;
        assert!(
            matches!(reply.error(), (500, line) if line.contains("is a link")),
            "{reply:?}"
        );
        fs::remove_file(&link).unwrap();
        fs::create_dir(&link).unwrap();
    }
    symlink(target.join("ignore"), top.join(".gitignore")).unwrap();
    symlink(target.join(old), top.join("images").join(old)).unwrap();
    project.send("/image", PNG, &[]).await.json();
    assert_eq!(names(&target), [old]);
}

#[tokio::test]
async fn old_and_surplus_uploads_are_pruned_and_nothing_else() {
    let project = Project::open().await;
    let put = |name: &str| {
        project
            .bridge
            .home
            .write(&format!("shop/.gothalo/{name}"), "mine")
    };
    let stamp = |hours: i64| {
        (Timestamp::now() - hours.hours())
            .strftime(Uploaded::STAMP)
            .to_string()
    };
    let old = stamp(7 * 24 + 1);
    let untouched = [
        put(".gitignore"),
        put("images/holiday.png"),
        put(&format!("images/{old}-notes.txt")),
        put(&format!("images/{old}-folder.png/a")),
        put(&format!("files/{old}-a.pdf")),
    ];
    let expired = [
        put(&format!("images/{old}-a.pdf")),
        put(&format!("images/.{}-a.png.1f.part", stamp(2))),
    ];
    let nearly = put(&format!("images/{}-a.png", stamp(7 * 24 - 1)));
    project.send("/image", PNG, &[]).await.json();
    assert!(nearly.exists() && !expired.iter().any(|it| it.exists()));

    let recent: Vec<_> = (1..=45)
        .map(|hours| put(&format!("images/{}-a.jpg", stamp(hours))))
        .collect();
    project.send("/image", b"GIF89a", &[]).await.json();
    let left: Vec<_> = recent.iter().filter(|it| it.exists()).cloned().collect();
    assert_eq!(left, recent[..38]);
    assert!(untouched.iter().all(|it| fs::read(it).unwrap() == b"mine"));
}

#[tokio::test]
#[ignore = "needs user namespaces, to mount a small disk"]
async fn a_full_disk_is_named_and_left_as_it_was() {
    let home = Home::default();
    let script = "mount -t tmpfs -o size=64k small bin && cd bin && echo && exec cat";
    let mut command = home.command("unshare");
    command.args(["--map-root-user", "--mount", "sh", "-c", script]);
    let mut holder = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    holder.stdout.as_mut().unwrap().read_u8().await.unwrap();
    let small = PathBuf::from(format!("/proc/{}/cwd", holder.id().unwrap()));

    let mut content = tempfile::tempfile().unwrap();
    content.write_all(&padded(PNG, 1 << 20)).unwrap();
    let error = Disk::default()
        .keep(&content, &small, "images", "a.png")
        .unwrap_err();
    assert!(
        error.to_string().contains("No space left on device"),
        "{error}"
    );
    assert_eq!(names(&small), [""; 0]);
}
