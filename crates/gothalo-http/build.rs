//! Lists the built web app for `src/app.rs`, with each file's type, tag and gzipped form.

use std::error::Error;
use std::fmt::Write as _;
use std::hash::{DefaultHasher, Hasher};
use std::io::Write as _;
use std::path::PathBuf;
use std::{env, fs};

use flate2::Compression;
use flate2::write::GzEncoder;
use walkdir::WalkDir;

const DIST: &str = "web/dist";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={DIST}");
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);
    let mut table = String::from("&[\n");
    for (index, entry) in WalkDir::new(DIST)
        .sort_by_file_name()
        .into_iter()
        .enumerate()
    {
        let entry = entry?;
        if !entry.file_type().is_file() {
            continue;
        }
        let plain = fs::read(entry.path())?;
        let mut gzip = GzEncoder::new(Vec::new(), Compression::best());
        gzip.write_all(&plain)?;
        fs::write(out.join(format!("{index}.gz")), gzip.finish()?)?;
        fs::write(out.join(index.to_string()), &plain)?;

        let mut digest = DefaultHasher::new();
        digest.write(&plain);
        let media_type = mime_guess::from_path(entry.path()).first_or_octet_stream();
        let charset = match media_type.type_() {
            mime_guess::mime::TEXT => "; charset=utf-8",
            _ => "",
        };
        writeln!(
            table,
            r#"File {{ path: {:?}, media_type: "{media_type}{charset}", tag: "\"{:x}\"",
                plain: include_bytes!("{index}"), gzip: include_bytes!("{index}.gz") }},"#,
            entry.path().strip_prefix(DIST)?,
            digest.finish(),
        )?;
    }
    Ok(fs::write(out.join("app.rs"), table + "]")?)
}
