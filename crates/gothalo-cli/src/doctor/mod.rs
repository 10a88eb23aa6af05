//! `gothalo doctor`: checks each thing that a working bridge needs, and changes none.

mod agents;
mod backend;
mod files;
mod push;
mod reach;

use std::process::ExitCode;

use anyhow::Result;
use gothalo_core::Environment;
use serde::Serialize;
use serde_json::json;

use crate::backend::Choice;
use crate::config::ConfigArg;
use crate::output::print;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Which server to check [default: that of the running bridge, or else auto]
    #[arg(long, value_enum, ignore_case = true)]
    backend: Option<Choice>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    config: ConfigArg,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Level {
    Ok,
    /// Something is missing that a person may not want.
    Warn,
    /// Something does not work, or is unsafe.
    Fail,
}

#[derive(Serialize)]
struct Finding {
    check: &'static str,
    level: Level,
    detail: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    fix: Option<String>,
}

/// The findings so far. Whatever is not well comes with its fix.
#[derive(Default)]
struct Report(Vec<Finding>);

impl Report {
    fn ok(&mut self, check: &'static str, detail: impl ToString) {
        self.add(check, Level::Ok, &detail, None);
    }

    fn warn(&mut self, check: &'static str, detail: impl ToString, fix: impl ToString) {
        self.add(check, Level::Warn, &detail, Some(&fix));
    }

    fn fail(&mut self, check: &'static str, detail: impl ToString, fix: impl ToString) {
        self.add(check, Level::Fail, &detail, Some(&fix));
    }

    fn add(
        &mut self,
        check: &'static str,
        level: Level,
        detail: &dyn ToString,
        fix: Option<&dyn ToString>,
    ) {
        // Details quote servers and programs, which must not get to write to the terminal.
        let line = |text: &dyn ToString| text.to_string().replace(char::is_control, " ");
        self.0.push(Finding {
            check,
            level,
            detail: line(detail),
            fix: fix.map(line),
        });
    }
}

/// An error with all its causes.
fn chain(error: impl Into<anyhow::Error>) -> String {
    format!("{:#}", error.into())
}

impl Args {
    pub(crate) async fn run(self, env: Environment) -> Result<ExitCode> {
        let Report(findings) = self.examine(env).await;
        let healthy = findings.iter().all(|finding| finding.level != Level::Fail);
        if self.json {
            print(json!({ "healthy": healthy, "findings": findings }))?;
        } else {
            for finding in findings {
                let level = match finding.level {
                    Level::Ok => "ok",
                    Level::Warn => "warn",
                    Level::Fail => "FAIL",
                };
                print(format_args!(
                    "{level:5}{:11}{}",
                    finding.check, finding.detail
                ))?;
                if let Some(fix) = finding.fix {
                    print(format_args!("{:16}fix: {fix}", ""))?;
                }
            }
        }
        Ok(ExitCode::from(u8::from(!healthy)))
    }

    async fn examine(&self, env: Environment) -> Report {
        let mut report = Report::default();
        let settings = match self.config.load_quietly(env) {
            Ok(settings) => settings,
            Err(error) => {
                let fix = "correct that; nothing else can be checked until then";
                report.fail("config", chain(error), fix);
                return report;
            }
        };
        let running = settings.running();
        files::config(&mut report, &settings);
        files::modes(&mut report, &settings);
        let answers = reach::bridge(&mut report, &settings, running.as_ref()).await;
        let server = backend::check(&mut report, &settings, running.as_ref(), self.backend).await;
        agents::check(&mut report, &settings, server.as_ref(), answers).await;
        reach::public_url(&mut report, &settings, running.as_ref()).await;
        push::check(&mut report, &settings, answers).await;
        report
    }
}
