//! Codex runs a hook only when its settings hold the hook's hash, and otherwise asks the user.
//! Only our own hook is vouched for here: the user's and the project's keep their review.

use std::path::Path;

use regex::{Captures, Regex};
use ring::digest::{SHA256, digest};
use serde_json::{Value, json};

use super::{
    agents::{HOOK_SECONDS, is_our_hook, set_hook},
    files::{Plan, Refusal, appendix},
    json,
};

/// The file in which Codex places hooks that come from its command line.
const FLAGS_FILE: &str = "/<session-flags>/config.toml";

/// The flags that give one run of Codex the hook.
pub(super) fn flags(command: &str) -> Vec<String> {
    let (key, hash) = (key(FLAGS_FILE, 0), hash(command));
    let hook = format!(
        "{{type=\"command\",command={},timeout={HOOK_SECONDS}}}",
        string(command)
    );
    vec![
        "-c".into(),
        format!("hooks.SessionStart=[{{hooks=[{hook}]}}]"),
        "-c".into(),
        format!(
            "hooks.state={{{}={{trusted_hash=\"{hash}\"}}}}",
            string(&key)
        ),
    ]
}

/// Puts the hook in `hooks.json` and its hash in `config.toml`, or takes both out.
pub(super) fn plan(dir: &Path, command: Option<&str>) -> Result<Plan, Refusal> {
    let (mut plan, hooks) = (Plan::default(), dir.join("hooks.json"));
    let (mut old, mut new) = (None, None);
    plan.edit(hooks.clone(), json::BLANK, |text| {
        let edited = set_hook(text, command)?;
        (old, new) = (trust(&hooks, text)?, trust(&hooks, &edited)?);
        Ok(edited)
    })?;
    plan.edit(dir.join("config.toml"), "", |text| {
        let removed = old
            .as_ref()
            .filter(|_| new.is_none())
            .map(|(key, _)| key.clone());
        let text = set_trust(text, old, new)?;
        match removed {
            Some(key) => close_gap(&text, &key),
            None => Ok(text),
        }
    })?;
    Ok(plan)
}

/// The key and the hash of our hook in this text of the hooks file.
fn trust(file: &Path, text: &str) -> Result<Option<(String, String)>, Refusal> {
    let settings = json::strict(text)?;
    let groups = settings["hooks"]["SessionStart"]
        .as_array()
        .into_iter()
        .flatten();
    Ok(groups
        .enumerate()
        .find(|(_, group)| is_our_hook(group))
        .map(|(index, group)| {
            let command = group["hooks"][0]["command"].as_str().unwrap_or_default();
            (key(&file.to_string_lossy(), index), hash(command))
        }))
}

fn set_trust(
    text: &str,
    old: Option<(String, String)>,
    new: Option<(String, String)>,
) -> Result<String, Refusal> {
    let settings: toml::Table = text.parse()?;
    let state = |key: &str| settings.get("hooks")?.get("state")?.get(key);
    let trusted = |key: &str| state(key)?.get("trusted_hash")?.as_str();
    if new
        .as_ref()
        .is_some_and(|(key, hash)| trusted(key) == Some(hash))
    {
        return Ok(text.to_owned());
    }
    let mut text = text.to_owned();
    for (key, _) in old.iter().chain(&new) {
        let header = regex::escape(&header(key));
        let members = r"(\r?\n(trusted_hash|enabled) *=[^\r\n]*)*";
        let table = format!(r"\A{header}{members}(\r?\n)?|\r?\n{header}{members}");
        text = Regex::new(&table)?.replace(&text, "").into_owned();
    }
    if let Some((key, hash)) = &new {
        text += &appendix(
            &text,
            &[&header(key), &format!("trusted_hash = \"{hash}\"")],
        );
    }
    match text.parse::<toml::Table>() {
        Ok(_) => Ok(text),
        Err(_) => Err(Refusal(
            "write hooks.state as [tables], so that it can be edited".into(),
        )),
    }
}

/// A key names a hook by its position, so the user's hooks after ours take their trust along.
fn close_gap(text: &str, removed: &str) -> Result<String, Refusal> {
    let group = removed.strip_suffix(":0").unwrap_or(removed);
    let (list, ours) = group.rsplit_once(':').unwrap_or_default();
    let ours: usize = ours.parse()?;
    let list = regex::escape(string(list).trim_matches('"'));
    let keys = Regex::new(&format!(r#"(["']{list}):([0-9]+)"#))?;
    let moved = keys.replace_all(text, |key: &Captures<'_>| match key[2].parse::<usize>() {
        Ok(group) if group > ours => format!("{}:{}", &key[1], group - 1),
        _ => key[0].to_owned(),
    });
    let fits = moved.parse::<toml::Table>().is_ok();
    Ok(if fits {
        moved.into_owned()
    } else {
        text.to_owned()
    })
}

fn header(key: &str) -> String {
    format!("[hooks.state.{}]", string(key))
}

fn key(file: &str, group: usize) -> String {
    format!("{file}:session_start:{group}:0")
}

/// Codex hashes the hook as compact JSON with sorted keys and its defaults filled in.
fn hash(command: &str) -> String {
    let hook =
        json!({"async": false, "command": command, "timeout": HOOK_SECONDS, "type": "command"});
    let identity = json!({"event_name": "session_start", "hooks": [hook]}).to_string();
    format!(
        "sha256:{}",
        hex::encode(digest(&SHA256, identity.as_bytes()))
    )
}

/// A JSON string is also a TOML string, and always on one line.
fn string(text: &str) -> String {
    Value::from(text).to_string()
}
