//! Each channel against strict mocks, through the real HTTP client, which can reach only them.

#![cfg(test)]

mod credentials;
mod fcm;
mod ntfy;
mod retries;
mod web_push;

use gothalo_core::Environment;
use gothalo_core::push::{
    Action, Alert, AlertOption, Buttons, Channel, Kind, Message, Outcome, Subject, Target,
};
use gothalo_push::{Fcm, Settings, SetupError, WebPush};
use gothalo_testkit::push::MockPush;
use tempfile::TempDir;
use tokio_util::sync::CancellationToken;

const TOKEN: &str = "phone:test-only";

/// The mocks, an empty home, and settings that point at the mocks.
struct World {
    mock: MockPush,
    home: TempDir,
    settings: Settings,
    env: Environment,
}

impl World {
    async fn new() -> Self {
        let (mock, home) = (MockPush::start().await, tempfile::tempdir().unwrap());
        let mut env = Environment::default();
        env.set("HOME", home.path());
        env.set("GCE_METADATA_HOST", mock.origin().replace("http://", ""));
        let settings = Settings {
            fcm_url: mock.origin(),
            web_push_origins: vec![mock.origin()],
            ntfy_url: format!("{}/herd", mock.origin()),
            ..Settings::default()
        };
        Self {
            mock,
            home,
            settings,
            env,
        }
    }

    fn write(&self, name: &str, contents: impl ToString) -> String {
        let path = self.home.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, contents.to_string()).unwrap();
        path.display().to_string()
    }

    async fn discover(&self) -> Result<Option<Fcm>, SetupError> {
        Fcm::discover(
            &self.settings,
            self.home.path(),
            &self.env,
            self.mock.client(),
        )
        .await
    }

    async fn fcm(&self) -> Fcm {
        self.write("serviceAccount.json", self.mock.service_account());
        self.discover().await.unwrap().unwrap()
    }

    fn web_push(&self) -> Result<WebPush, SetupError> {
        WebPush::open(&self.settings, self.home.path(), self.mock.client())
    }
}

fn subject() -> Subject {
    Subject {
        server_id: "00c0ffee00c0ffee".into(),
        pane: "lab/w2:p1".into(),
    }
}

fn alert() -> Alert {
    let option = |index, label: &str, key: Option<&str>| AlertOption {
        index,
        label: label.into(),
        selected: index == 1,
        key: key.map(Into::into),
    };
    Alert {
        id: 7,
        subject: subject(),
        kind: Kind::Blocked,
        seq: 57,
        server_name: "desk".into(),
        agent_title: "Fix cache".into(),
        title: "desk · Fix cache".into(),
        body: "Needs you — Run it? · 1. Yes".into(),
        question: "Run it?".into(),
        detail: "make clean".into(),
        category: "tool_approval".into(),
        options: vec![option(1, "Yes", None), option(0, "No", Some("esc"))],
        buttons: Buttons {
            receipt: Some("secret-receipt".into()),
            token: Some("secret-token".into()),
            actions: vec![Action::Allow, Action::Decline],
        },
    }
}

/// An alert whose every free text is `text`.
fn alert_of(text: &str) -> Alert {
    let mut alert = alert();
    for field in [
        &mut alert.server_name,
        &mut alert.agent_title,
        &mut alert.title,
        &mut alert.body,
        &mut alert.question,
        &mut alert.detail,
        &mut alert.options[0].label,
    ] {
        *field = text.into();
    }
    alert
}

/// Texts that are long, or that grow when they are encoded.
fn awkward_texts() -> impl Iterator<Item = String> {
    let units = [
        "a",
        "語",
        "🦀",
        "\"",
        "\\",
        "\u{1}",
        "\r\nX-Actions: view\n",
    ];
    (units.into_iter()).flat_map(|unit| [1, 300, 100_000].map(|count| unit.repeat(count)))
}

async fn show(channel: &dyn Channel, target: &Target, alert: Alert) -> Outcome {
    let message = Message::Alert(Box::new(alert));
    channel
        .send(target, &message, &CancellationToken::new())
        .await
}

async fn dismiss(channel: &dyn Channel, target: &Target) -> Outcome {
    let message = Message::Dismiss(subject());
    channel
        .send(target, &message, &CancellationToken::new())
        .await
}

fn phone() -> Target {
    Target::Fcm(TOKEN.into())
}
