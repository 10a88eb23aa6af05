//! A scripted agent's conversation, stored as Claude Code stores its own.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use gothalo_core::random_hex;
use jiff::Timestamp;
use serde_json::{Value, json};

pub(super) struct Record(PathBuf);

impl Record {
    pub(super) fn open(config: &Path, session: &str) -> io::Result<Self> {
        let directory = config.join("projects/demo");
        fs::create_dir_all(&directory)?;
        Ok(Self(directory.join(format!("{session}.jsonl"))))
    }

    pub(super) fn notice(&self, text: &str) -> io::Result<()> {
        self.append(json!({ "type": "system", "content": text }))
    }

    pub(super) fn heard(&self, text: &str) -> io::Result<()> {
        self.append(json!({ "type": "user", "message": { "content": text } }))
    }

    /// `kind` is `text` or `thinking`.
    pub(super) fn said(&self, kind: &str, text: &str) -> io::Result<()> {
        self.block("assistant", json!({ "type": kind, kind: text }))
    }

    /// Returns the call's id.
    pub(super) fn call(&self, name: &str, input: Value) -> io::Result<String> {
        let id = random_hex::<8>();
        let call = json!({ "type": "tool_use", "id": id, "name": name, "input": input });
        self.block("assistant", call).map(|()| id)
    }

    pub(super) fn result(&self, call: &str, ok: bool, output: &str) -> io::Result<()> {
        self.block(
            "user",
            json!({ "type": "tool_result", "tool_use_id": call, "content": output, "is_error": !ok }),
        )
    }

    /// The conversation of the subagent that this call started.
    pub(super) fn subagent(&self, call: &str, description: &str) -> io::Result<Self> {
        let directory = self.0.with_extension("").join("subagents");
        fs::create_dir_all(&directory)?;
        let labels =
            json!({ "toolUseId": call, "agentType": "scripted", "description": description });
        let labels_file = directory.join(format!("agent-{call}.meta.json"));
        fs::write(labels_file, labels.to_string())?;
        Ok(Self(directory.join(format!("agent-{call}.jsonl"))))
    }

    fn block(&self, role: &str, block: Value) -> io::Result<()> {
        self.append(json!({ "type": role, "message": { "content": [block] } }))
    }

    fn append(&self, mut line: Value) -> io::Result<()> {
        line["uuid"] = random_hex::<8>().into();
        line["timestamp"] = Timestamp::now().to_string().into();
        let mut file = OpenOptions::new().create(true).append(true).open(&self.0)?;
        file.write_all(format!("{line}\n").as_bytes())
    }
}
