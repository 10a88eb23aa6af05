//! The configuration, and who can read or change the files that hold secrets.

use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use super::{Report, chain};
use crate::Settings;
use crate::output::quoted;

/// What the data directory may hold that gives a token, a key or a shell.
const PRIVATE: [&str; 8] = [
    "config.json",
    "gothalo.db",
    "gothalo.db-wal",
    "devices.json",
    "serviceAccount.json",
    "web-push-key.der",
    "host",
    "host/herdr.sock",
];

pub(super) fn config(report: &mut Report, settings: &Settings) {
    let before = report.0.len();
    for warning in &settings.warnings {
        report.warn("config", warning, "correct or remove that setting");
    }
    for key in &settings.relative_paths {
        let detail = format!("{key} is relative, so it depends on where gothalo is started");
        report.warn(
            "config",
            detail,
            "give the whole path, or one that starts with ~/",
        );
    }
    if let Err(error) = settings.tls() {
        let fix =
            "set transport.tls_cert and tls_key to a matching pair of PEM files, or remove both";
        report.fail("config", chain(error), fix);
    }
    if report.0.len() == before {
        let absent = if settings.file.exists() {
            ""
        } else {
            " does not exist yet"
        };
        report.ok("config", format!("{}{absent}", settings.file.display()));
    }
}

pub(super) fn modes(report: &mut Report, settings: &Settings) {
    let mut paths: Vec<PathBuf> = vec![settings.data_dir.clone(), settings.file.clone()];
    paths.extend(PRIVATE.map(|name| settings.data_dir.join(name)));
    paths.extend(
        settings
            .push_channels()
            .map(|push| push.service_account_path),
    );
    paths.extend(settings.tls_key.clone());
    paths.sort();
    paths.dedup();

    let (before, user) = (report.0.len(), rustix::process::geteuid().as_raw());
    for path in paths {
        let Ok(file) = path.metadata() else { continue };
        let (mode, shown) = (file.mode() & 0o777, quoted(&path));
        // A certificate's key is often root's, and lent to servers through its group.
        let is_lent = settings.tls_key.as_ref() == Some(&path);
        let (forbidden, whom) = if is_lent { (0o007, "o") } else { (0o077, "go") };
        if mode & forbidden != 0 {
            let detail = format!("{shown} has mode {mode:o}, so other users may use it");
            report.fail("files", detail, format!("chmod {whom}-rwx {shown}"));
        }
        if file.uid() != user && !is_lent {
            let detail = format!("{shown} belongs to another user ({})", file.uid());
            report.warn("files", detail, format!("sudo chown {user} {shown}"));
        }
    }
    if report.0.len() == before {
        report.ok("files", "no other user can read a token or a key");
    }
    let old = settings.data_dir.join("devices.json");
    if old.exists() && old.with_extension("json.imported").exists() {
        let detail = "the Go bridge's devices.json holds bearers in clear; only going back to it needs the file";
        report.warn("files", detail, format!("rm {}", quoted(&old)));
    }
}
