//! Images and documents: their size, their number, and zip files that cost more than they weigh.

use gothalo_testkit::eventually;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::wire::{CHUNKED, chunk};
use super::{Bridge, KIB, MIB, assert_says};

#[tokio::test]
async fn an_upload_is_kept_at_its_limit_and_refused_past_it() {
    let bridge = Bridge::start().await;
    let pane = bridge.daemon.backend.shell(None).await;
    for (route, magic, mebibytes) in [("/image", "GIF89a", 10), ("/file", "%PDF-", 25)] {
        let (path, limit) = (format!("{route}?pane={pane}"), mebibytes * MIB);
        let (request, sentence) = (format!("POST {path}"), format!("over {mebibytes} MiB"));
        let case = async {
            let mut content = Vec::from(magic);
            content.resize(limit, 0);
            let kept = bridge.daemon.phone.request("POST", &path, &[], content);
            assert_eq!(kept.await.json()["bytes"], limit);
            let declared = bridge.head(&request, &format!("Content-Length: {}", limit + 1));
            bridge.refuses(&declared, b"", 413, &sentence).await;
            let (head, piece) = (bridge.head(&request, CHUNKED), chunk(&[0; 64 * KIB]));
            bridge.refuses(&head, &piece, 413, &sentence).await;
        };
        bridge.case(route, case).await;
    }
}

#[tokio::test]
async fn thirty_two_uploads_may_be_under_way() {
    let bridge = Bridge::start().await;
    let path = format!("/image?pane={}", bridge.daemon.backend.shell(None).await);
    let headers = "Content-Length: 10485760\r\nExpect: 100-continue";
    let head = bridge.head(&format!("POST {path}"), headers);
    let case = async {
        let mut open = Vec::new();
        for _ in 0..32 {
            let (mut stream, mut status) = (bridge.connect().await, [0; 12]);
            stream.write_all(&head).await.unwrap();
            stream.read_exact(&mut status).await.unwrap();
            assert_eq!(&status, b"HTTP/1.1 100");
            open.push(stream);
        }
        let upload = || bridge.daemon.phone.request("POST", &path, &[], "GIF89a");
        let refusal = (429, "32 uploads are under way already");
        assert_eq!(upload().await.error(), refusal);
        open.pop();
        eventually("room", async || {
            (upload().await.status == 200).then_some(())
        })
        .await;
    };
    bridge.case("uploads", case).await;
}

/// A zip file that lists this many empty parts of a document, and ends `ends` times. Each end but
/// the first claims one part more than there is, which is found out only by reading them all.
fn zip(parts: u16, name_bytes: u16, ends: usize) -> Vec<u8> {
    let mut file = [&b"PK\x03\x04"[..], &[0; 26]].concat();
    let start = file.len() as u32;
    for part in 0..parts {
        file.extend([&b"PK\x01\x02"[..], &[0; 24], &name_bytes.to_le_bytes()].concat());
        file.extend([0; 16]);
        file.extend(format!("word/{part:0>0$}", usize::from(name_bytes) - 5).bytes());
    }
    let size = file.len() as u32 - start;
    for end in 0..ends {
        let count = (parts + u16::from(end > 0)).to_le_bytes();
        file.extend([&b"PK\x05\x06\0\0\0\0"[..], &count, &count].concat());
        file.extend([&size.to_le_bytes()[..], &start.to_le_bytes(), &[0; 2]].concat());
    }
    file
}

#[tokio::test]
async fn only_so_much_is_read_of_a_documents_list_of_parts() {
    let bridge = Bridge::start().await;
    let path = format!("/file?pane={}", bridge.daemon.backend.shell(None).await);
    for (name, file, status, sentence) in [
        ("many parts", zip(10_000, 60, 1), 200, ".docx"),
        ("a long list", zip(10_000, 200, 1), 415, "DOCX"),
        ("many lists", zip(10_000, 10, 20_000), 415, "DOCX"),
    ] {
        let upload = bridge.daemon.phone.request("POST", &path, &[], file);
        let reply = bridge.case(name, upload).await;
        assert_eq!(reply.status, status, "{name}: {}", reply.text);
        assert_says(&reply.text, sentence);
    }
}
