//! Every plan of keys, carried out on the real Claude Code and Codex in the rig.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use gothalo_core::screen::{
    Answer, Focus, Input, Prompt, PromptKind, Reader, Reading, Screen, reader,
};
use tempfile::TempDir;

const PATIENCE: Duration = Duration::from_secs(30);
/// Claude Code ignores keys just after a dialog opens, and nothing on screen shows when that ends.
const DEAF: Duration = Duration::from_millis(700);

/// One agent in tmux, inside the rig.
struct Agent {
    reader: &'static dyn Reader,
    state: TempDir,
    rig: Child,
}

impl Agent {
    /// Starts the agent, and trusts the folder.
    fn start(kind: &str, arguments: &str, columns: &str) -> Self {
        let state = TempDir::new().unwrap();
        let rig = Command::new(
            Path::new(env!("CARGO_MANIFEST_DIR")).join("../gothalo-testkit/rig/launch.sh"),
        )
        .args([
            "tmux",
            "-D",
            "-u",
            "-f",
            "/dev/null",
            "-S",
            "/home/dev/tmp/tmux.sock",
        ])
        .env("RIG_STATE", state.path())
        .env("RIG_NEUTRAL", "1")
        .stdin(Stdio::null())
        .spawn()
        .unwrap();
        let agent = Self {
            reader: reader(kind).unwrap(),
            state,
            rig,
        };
        agent.until("tmux", || {
            agent.home("tmp/tmux.sock").exists().then_some(())
        });
        let command = format!("{kind} {arguments}");
        agent.tmux(&[
            "new-session",
            "-d",
            "-c",
            "/home/dev/demo",
            "-x",
            columns,
            "-y",
            "50",
            &command,
        ]);
        let trust = agent.prompt(PromptKind::Trust);
        let yes = trust
            .choices
            .iter()
            .find(|choice| choice.label.to_lowercase().contains("trust"));
        agent.answer(PromptKind::Trust, Answer::Option(yes.unwrap().index));
        agent
    }

    fn home(&self, path: &str) -> PathBuf {
        self.state.path().join("home/dev").join(path)
    }

    fn tmux(&self, arguments: &[&str]) -> String {
        let path = format!("{}:/usr/bin:/bin", env::var("AGENT_PATH").unwrap());
        let mut tmux = Command::new("tmux");
        tmux.env_clear()
            .env("PATH", path)
            .args(["-N", "-u", "-S"])
            .arg(self.home("tmp/tmux.sock"));
        String::from_utf8_lossy(&tmux.args(arguments).output().unwrap().stdout).into_owned()
    }

    fn read(&self) -> Reading {
        self.reader
            .read(&Screen::parse(&self.tmux(&["capture-pane", "-p", "-e"])))
    }

    fn until<T>(&self, what: &str, mut look: impl FnMut() -> Option<T>) -> T {
        let start = Instant::now();
        loop {
            if let Some(found) = look() {
                return found;
            }
            assert!(
                start.elapsed() < PATIENCE,
                "no {what} in:\n{}",
                self.tmux(&["capture-pane", "-p"])
            );
            thread::sleep(Duration::from_millis(100));
        }
    }

    fn send(&self, input: &Input) {
        match input {
            Input::Key(key) => self.tmux(&["send-keys", if key == "esc" { "Escape" } else { key }]),
            Input::Paste(text) => {
                self.tmux(&["send-keys", "-l", &format!("\x1b[200~{text}\x1b[201~")])
            }
        };
    }

    fn key(&self, key: &str) {
        self.send(&Input::Key(key.to_owned()));
    }

    fn idle(&self) {
        let empty = Focus::Composer {
            draft: String::new(),
        };
        self.until("empty message box", || {
            Some(self.read()).filter(|now| now.focus == empty && !now.busy)
        });
    }

    fn say(&self, text: &str) {
        self.idle();
        self.send(&Input::Paste(text.to_owned()));
        let holds = |draft: &str| self.reader.holds(draft, text);
        self.until("draft", || {
            matches!(self.read().focus, Focus::Composer { draft } if holds(&draft)).then_some(())
        });
        self.key("enter");
    }

    fn enter_plan_mode(&self) {
        self.idle();
        while let mode = self.read().permission_mode
            && mode.as_deref() != Some("plan")
        {
            self.key("BTab");
            self.until("new mode", || {
                self.read()
                    .permission_mode
                    .filter(|now| Some(now) != mode.as_ref())
            });
        }
    }

    fn showing(&self) -> Option<Prompt> {
        match self.read().focus {
            Focus::Prompt(prompt) => Some(*prompt),
            _ => None,
        }
    }

    fn prompt(&self, kind: PromptKind) -> Prompt {
        self.until(&format!("{kind:?} prompt"), || {
            self.showing().filter(|prompt| prompt.kind == kind)
        })
    }

    /// Answers as the guard does: one input, then another look.
    fn answer(&self, kind: PromptKind, answer: Answer) {
        let mut prompt = self.prompt(kind);
        let fingerprint = prompt.fingerprint.clone();
        thread::sleep(DEAF);
        loop {
            let step = self.reader.step(&prompt, &answer).unwrap();
            self.send(&step.input);
            if step.commits {
                let gone = || {
                    self.showing()
                        .is_none_or(|now| !now.fingerprint.matches(&fingerprint))
                };
                return self.until("end of the prompt", || gone().then_some(()));
            }
            prompt = self.until(&format!("effect of {step:?}"), || {
                self.showing().filter(|now| *now != prompt)
            });
            assert!(
                prompt.fingerprint.matches(&fingerprint),
                "{step:?} led to {prompt:?}"
            );
        }
    }

    /// Waits for `text` in a request. Backslashes are dropped, so a new line reads as `n`.
    fn model_receives(&self, text: &str) {
        let holds = |line: &str| {
            let request = serde_json::from_str::<serde_json::Value>(line).unwrap_or_default();
            request.to_string().replace('\\', "").contains(text)
        };
        let log = self.state.path().join("requests.jsonl");
        self.until(text, || {
            fs::read_to_string(&log)
                .ok()?
                .lines()
                .rev()
                .any(holds)
                .then_some(())
        });
    }

    fn file_holds(&self, name: &str, text: &str) {
        self.until(name, || {
            fs::read_to_string(self.home("demo").join(name))
                .ok()?
                .contains(text)
                .then_some(())
        });
    }

    /// What both agents do alike.
    fn answers_permissions(&self) {
        self.say("[parallel]");
        let first = self
            .prompt(PromptKind::Shell)
            .detail
            .starts_with("touch first.txt");
        let [allowed, refused] = if first {
            ["first.txt", "second.txt"]
        } else {
            ["second.txt", "first.txt"]
        };
        self.answer(PromptKind::Shell, Answer::Option(1));
        self.file_holds(allowed, "");
        self.answer(PromptKind::Shell, Answer::Decline);
        self.say("[edit]");
        self.answer(PromptKind::Edit, Answer::Option(1));
        self.file_holds("greet.py", "Hello, {name}!");
        self.say("[write]");
        self.answer(PromptKind::Write, Answer::Option(1));
        self.file_holds("notes.md", "# Notes");
        assert!(!self.home("demo").join(refused).exists());
    }

    fn takes_messages_whole(&self) {
        let lines = "Grüße\n日本語 🚀\n\n  indented\nfive\nsix lines end";
        let scrolls = format!("{}scrolled end", "more words ".repeat(70));
        let long = format!("{}long end", "wörd ".repeat(400));
        for text in [
            lines,
            &scrolls,
            &long,
            "a mention of @gre ",
            "a backslash \\ ",
        ] {
            self.say(text);
            self.model_receives(text.replace('\n', "n").trim_end_matches([' ', '\\']));
        }
    }
}

impl Drop for Agent {
    fn drop(&mut self) {
        self.tmux(&["kill-server"]);
        _ = self.rig.wait();
    }
}

fn text(text: &str) -> Answer {
    Answer::Text(text.to_owned())
}

#[test]
#[ignore = "needs tmux, and the agents on AGENT_PATH"]
fn claude_does_what_each_answer_says() {
    use PromptKind::*;
    let claude = Agent::start("claude", "--permission-mode default", "60");
    claude.answers_permissions();

    claude.say("[shell]");
    claude.answer(
        Shell,
        text("1 is the wrong name, so pick another one that says what it marks"),
    );
    claude.model_receives("said:n1 is the wrong name, so pick another one that says what it marks");
    assert!(!claude.home("demo/marker.txt").exists());
    claude.say("[shell]");
    claude.prompt(Shell);
    thread::sleep(DEAF);
    claude.key("tab");
    claude.until("open field", || claude.showing()?.typed);
    claude.answer(Shell, Answer::Option(4));
    claude.say("[agent-shell]");
    assert!(!claude.home("demo/marker.txt").exists());
    claude.answer(Shell, Answer::Option(1));
    claude.file_holds("marker.txt", "");

    fs::write(claude.home("elsewhere.txt"), "read from elsewhere").unwrap();
    claude.say("[outside]");
    claude.answer(Read, Answer::Option(1));
    claude.model_receives("read from elsewhere");

    claude.say("[ask]");
    claude.answer(SingleChoice, text("2 replicas\nof Redis"));
    claude.model_receives("use?\"=\"2 replicasnof Redis\"");
    claude.say("[multi]");
    claude.answer(MultipleChoice, Answer::Options(vec![2]));
    claude.model_receives("commit?\"=\"Unit tests\"");
    claude.say("[multi]");
    claude.answer(MultipleChoice, text("Spelling"));
    claude.model_receives("commit?\"=\"Spelling\"");
    for (checks, expected) in [
        (Answer::Options(vec![1, 3]), "Lint, Type check"),
        (text("Links"), "Links"),
    ] {
        claude.say("[several]");
        claude.answer(SingleChoice, Answer::Option(2));
        claude.answer(MultipleChoice, checks);
        claude.answer(SingleChoice, text("ISC"));
        claude.answer(Review, Answer::Option(1));
        claude.model_receives(&format!(
            "commit?\"=\"{expected}\", \"Which licence do you want?\"=\"ISC\""
        ));
    }
    claude.say("[ask]");
    claude.answer(SingleChoice, Answer::Decline);
    claude.takes_messages_whole();

    claude.enter_plan_mode();
    claude.say("[plan]");
    claude.answer(Plan, text("Cover long names"));
    claude.model_receives("said:nCover long names");
    claude.say("[plan]");
    claude.answer(Plan, Answer::Option(2));
    claude.until("default mode", || {
        claude
            .read()
            .permission_mode
            .filter(|mode| mode == "default")
    });
}

#[test]
#[ignore = "needs tmux, and the agents on AGENT_PATH"]
fn codex_does_what_each_approval_says() {
    let codex = Agent::start("codex", "-s read-only -a on-request", "60");
    codex.answers_permissions();
    codex.takes_messages_whole();
}

#[test]
#[ignore = "needs tmux, and the agents on AGENT_PATH"]
fn codex_does_what_each_answer_in_plan_mode_says() {
    use PromptKind::*;
    // Newer models are not given the tool that waits for an answer.
    let codex = Agent::start("codex", "-m gpt-5.2", "100");
    // A change of mode is lost if it comes before the session has started.
    codex.say("[text]");
    codex.until("reply", || codex.read().prose.pop());
    codex.enter_plan_mode();
    codex.say("[several]");
    codex.answer(SingleChoice, Answer::Option(2));
    codex.answer(SingleChoice, text("2 spelling\nchecks"));
    codex.key("tab");
    codex.until("open notes", || codex.showing()?.typed);
    codex.answer(SingleChoice, Answer::Option(2));
    codex.model_receives("[\"PostgreSQL\"]");
    codex.model_receives("[\"None of the above\",\"user_note: 2 spellingnchecks\"]");
    codex.model_receives("[\"Apache-2.0\"]");

    codex.say("[ask]");
    codex.answer(SingleChoice, Answer::Decline);
    codex.say("[plan]");
    codex.answer(Plan, Answer::Decline);
    codex.idle();
    assert_eq!(codex.read().permission_mode.as_deref(), Some("plan"));
    codex.say("[plan]");
    codex.answer(Plan, Answer::Option(1));
    codex.model_receives("Implement the plan");
}
