//! Plays the steps that answer one message.

use std::fs;

use anyhow::Result;
use serde_json::{Value, json};

use super::Agent;
use super::dialog::{Form, Permission};
use super::screen::FAINT;
use super::script::{self, Step};

const STOPPED: &str = "Stopped at your word.";

impl Agent {
    pub(super) async fn answer(&mut self, message: &str) -> Result<()> {
        self.record.heard(message)?;
        self.show(FAINT, "❯ ", message);
        for &step in script::reply(message) {
            if !self.play(step, message).await? {
                return self.say(STOPPED);
            }
        }
        Ok(())
    }

    /// Returns false if the person declined or interrupted, or the step failed.
    async fn play(&mut self, step: Step, message: &str) -> Result<bool> {
        let (call, output) = match step {
            Step::Say(text) => return self.say(text).map(|()| true),
            Step::Think(text) => return Ok(self.record.said("thinking", text).map(|()| true)?),
            Step::Quote => {
                let quote = format!("You said:\n\n> {}", message.replace('\n', "\n> "));
                return self.say(&quote).map(|()| true);
            }
            Step::Work(seconds) => return self.work(seconds).await,
            Step::Read(file) => (
                self.call("Read", file, json!({ "file_path": file }))?,
                fs::read_to_string(file).ok(),
            ),
            Step::Run {
                command,
                purpose,
                output,
            } => {
                let input = json!({ "command": command, "description": purpose });
                let call = self.call("Bash", command, input)?;
                let dialog = Permission {
                    title: "Bash command",
                    subject: purpose,
                    body: vec![command.to_owned()],
                    question: "Do you want to proceed?".to_owned(),
                    on_no: false,
                };
                (call, self.ask(dialog).await?.map(|()| output.to_owned()))
            }
            Step::Edit {
                file,
                old,
                new,
                asks,
            } => {
                let input = json!({ "file_path": file, "old_string": old, "new_string": new });
                let call = self.call("Edit", file, input)?;
                (call, self.edit(file, old, new, asks).await?)
            }
            Step::Ask(questions) => {
                let asked = questions.iter().map(|q| json!({ "question": q.text }));
                let input = json!({ "questions": asked.collect::<Vec<_>>() });
                let call = self.record.call("AskUserQuestion", input)?;
                (call, self.ask(Form::new(questions)).await?)
            }
            Step::Delegate(task, seconds) => {
                let call = self.call("Agent", task, json!({ "description": task }))?;
                let subagent = self.record.subagent(&call, task)?;
                subagent.heard(task)?;
                subagent.said("text", "I am a scripted subagent, pretending to measure.")?;
                (call, self.work(seconds).await?.then(|| "Done.".to_owned()))
            }
        };
        let said = output.as_deref().unwrap_or("Not done.");
        self.record.result(&call, output.is_some(), said)?;
        Ok(output.is_some())
    }

    async fn edit(
        &mut self,
        file: &'static str,
        old: &str,
        new: &str,
        asks: bool,
    ) -> Result<Option<String>> {
        let text = fs::read_to_string(file).unwrap_or_default();
        let Some((before, _)) = text.split_once(old) else {
            return Ok(None);
        };
        let first = before.matches('\n').count() + 1;
        let numbered = |sign, text: &str| -> Vec<_> {
            let lines = (first..).zip(text.lines());
            lines
                .map(|(at, line)| format!("{at} {sign}{line}"))
                .collect()
        };
        let dialog = Permission {
            title: "Edit file",
            subject: file,
            body: [numbered('-', old), numbered('+', new)].concat(),
            question: format!("Do you want to make this edit to {file}?"),
            on_no: false,
        };
        if asks && self.ask(dialog).await?.is_none() {
            return Ok(None);
        }
        fs::write(file, text.replacen(old, new, 1))?;
        Ok(Some(format!("Updated {file}.")))
    }

    fn say(&mut self, text: &str) -> Result<()> {
        self.show("", "● ", text);
        Ok(self.record.said("text", text)?)
    }

    fn call(&mut self, name: &str, subject: &str, input: Value) -> Result<String> {
        self.show("\x1b[32m", "● ", &format!("{name}({subject})"));
        Ok(self.record.call(name, input)?)
    }
}
