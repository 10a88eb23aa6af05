//! `gothalo service`, against stand-ins that run the installed file as its manager would.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use gothalo_testkit::{Phone, Program, TestBackend};
use rustix::process::{Pid, Signal, getuid, kill_process};
use serde_json::Value;

use super::stand_in::{Answer, Model, StandIn, unexpected};
use super::{ADMIN, Serving, assert_has, json, lone_program};

const UNIT: &str = ".config/systemd/user/gothalo.service";
const PLIST: &str = "Library/LaunchAgents/gothalo.plist";
/// Everything that a unit file or XML gives a meaning to.
const AWKWARD: &str = r#"a "b" 'c' \n %h $HOME ${X} ; <d> &amp; é"#;

/// A service as its manager has read it.
#[derive(Default)]
struct Job {
    command: Vec<String>,
    env: Vec<(String, String)>,
    directory: String,
    /// Whether what the bridge started is left running when the bridge is stopped.
    spares_children: bool,
}

fn read_unit(path: &Path) -> Job {
    let mut job = Job::default();
    let text = fs::read_to_string(path).unwrap();
    let words = |value: &str| shell_words::split(&value.replace("%%", "%")).unwrap();
    for (key, value) in text.lines().filter_map(|line| line.split_once('=')) {
        match key {
            "ExecStart" => job.command = words(&value.replace("$$", "$")),
            "Environment" => job.env.extend(words(value).iter().map(|pair| {
                let (name, value) = pair.split_once('=').unwrap();
                (name.to_owned(), value.to_owned())
            })),
            "WorkingDirectory" => job.directory = value.replace("%%", "%"),
            "KillMode" => job.spares_children = value == "process",
            _ => {}
        }
    }
    job
}

fn read_plist(path: &Path) -> Job {
    let script =
        "import json, plistlib, sys; json.dump(plistlib.load(sys.stdin.buffer), sys.stdout)";
    let mut python = Command::new("python3");
    python.args(["-c", script]).stdin(File::open(path).unwrap());
    let plist = json(&python.output().unwrap());
    assert_eq!(plist["Label"], "gothalo");
    assert_eq!(plist["RunAtLoad"], true);
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let env = plist["EnvironmentVariables"].as_object().unwrap();
    Job {
        command: plist["ProgramArguments"]
            .as_array()
            .unwrap()
            .iter()
            .map(text)
            .collect(),
        env: env
            .iter()
            .map(|(name, value)| (name.clone(), text(value)))
            .collect(),
        directory: text(&plist["WorkingDirectory"]),
        spares_children: plist["AbandonProcessGroup"] == true,
    }
}

/// Both managers, over one service.
#[derive(Default)]
struct Manager {
    home: PathBuf,
    loaded: Option<Job>,
    enabled: bool,
    child: Option<Child>,
    /// How many more times launchd lists a service that it was told to unload.
    draining: u8,
}

impl Manager {
    fn start(&mut self) {
        let job = self.loaded.as_ref().unwrap();
        let mut command = Command::new(&job.command[0]);
        command.args(&job.command[1..]).current_dir(&job.directory);
        command.env_clear().envs(job.env.iter().cloned());
        let log = File::create(self.home.join("service.log")).unwrap();
        command
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(log);
        self.child = Some(command.spawn().unwrap());
    }

    fn stop(&mut self) -> Answer {
        if let Some(pid) = self.pid() {
            kill_process(Pid::from_raw(pid.cast_signed()).unwrap(), Signal::TERM).unwrap();
        }
        self.child.take().map(|mut child| child.wait());
        match &self.loaded {
            Some(job) if !job.spares_children => {
                Err((1, "this would have ended the agents".into()))
            }
            _ => Ok(String::new()),
        }
    }

    fn pid(&mut self) -> Option<u32> {
        let child = self.child.as_mut()?;
        child.try_wait().unwrap().is_none().then(|| child.id())
    }

    fn systemctl(&mut self, args: &[&str]) -> Answer {
        let file = self.home.join(UNIT);
        match args {
            [
                "show",
                "gothalo.service",
                "--property=ActiveState,SubState,MainPID",
            ] => {
                let (pid, active, sub) = match (self.pid(), &self.child) {
                    (Some(pid), _) => (pid, "active", "running"),
                    (None, Some(_)) => (0, "activating", "auto-restart"),
                    (None, None) => (0, "inactive", "dead"),
                };
                return Ok(format!(
                    "MainPID={pid}\nActiveState={active}\nSubState={sub}\n"
                ));
            }
            ["daemon-reload"] => self.loaded = file.exists().then(|| read_unit(&file)),
            [_, .., "gothalo.service"] if self.loaded.is_none() || !file.exists() => {
                return Err((5, "Unit gothalo.service not found.".into()));
            }
            ["enable", "gothalo.service"] => self.enabled = true,
            ["restart", "gothalo.service"] => self.stop().map(|_| self.start())?,
            ["disable", "--now", "gothalo.service"] => self.stop().map(|_| self.enabled = false)?,
            _ => return unexpected(args),
        }
        Ok(String::new())
    }

    fn launchctl(&mut self, args: &[&str]) -> Answer {
        let domain = format!("gui/{}", getuid().as_raw());
        let service = format!("{domain}/gothalo");
        let is_loaded = self.loaded.is_some() || self.draining > 0;
        match *args {
            ["print", name] if name == service && is_loaded => {
                self.draining = self.draining.saturating_sub(1);
                let state = match self.pid() {
                    Some(pid) => {
                        format!("state = running\n\tpid = {pid}\n\tlast exit code = (never exited)")
                    }
                    None => "state = spawn scheduled\n\tlast exit code = 1".to_owned(),
                };
                let part = "resource coalition = {\n\t\tstate = active\n\t}";
                return Ok(format!("{service} = {{\n\t{part}\n\t{state}\n}}\n"));
            }
            ["print", name] if name == service => {
                return Err((113, "Could not find service".into()));
            }
            ["enable", name] if name == service => self.enabled = true,
            ["bootstrap", into, file] if into == domain && self.enabled && !is_loaded => {
                self.loaded = Some(read_plist(file.as_ref()));
                self.start();
            }
            ["bootstrap", ..] => return Err((5, "Bootstrap failed: 5: Input/output error".into())),
            ["bootout", name] if name == service && is_loaded => {
                self.stop()?;
                (self.loaded, self.enabled, self.draining) = (None, false, 2);
            }
            _ => return unexpected(args),
        }
        Ok(String::new())
    }
}

impl Model for Manager {
    fn run(&mut self, args: &[&str]) -> Answer {
        match args {
            ["--user", rest @ ..] => self.systemctl(rest),
            _ => self.launchctl(args),
        }
    }
}

impl Drop for Manager {
    fn drop(&mut self) {
        let _ = self.stop();
    }
}

fn manager(program: &Program, name: &str) -> StandIn<Manager> {
    let mut model = Manager::default();
    model.home = program.home.path().to_owned();
    StandIn::install(program, name, model)
}

fn awkward_program() -> Program {
    let mut program = lone_program();
    let path = format!("{0}/bin:.:{0}/{AWKWARD}", program.home.path().display());
    program.home.env.set("PATH", path);
    program.home.env.set("GOTHALO_SERVER_NAME", AWKWARD);
    program.home.env.set("GOTHALO_DIR", ".gothalo");
    program.home.env.set("ANTHROPIC_API_KEY", "not-for-a-file");
    program
}

async fn life_of_a_service(kind: &str, tool: &str, file: &str) {
    let program = awkward_program();
    let (home, manager) = (program.home.path(), manager(&program, tool));
    let config = format!("{AWKWARD}.json");
    let service = async |args: &[&str]| {
        let line = [&["service", "--manager", kind, "-c", &config], args].concat();
        program.output(&line).await
    };
    let admin = async || {
        let status = json(&program.output(&["status", "--json"]).await);
        let addr = status["url"]
            .as_str()
            .unwrap()
            .trim_start_matches("http://");
        (Phone::new(addr, ADMIN), status["pid"].clone())
    };
    assert_eq!(service(&["status"]).await.status.code(), Some(1));

    let installed = service(&["install", "--backend", "builtin"]).await;
    assert!(installed.status.success(), "{installed:?}");
    assert!(manager.model().enabled && home.join(&config).exists());
    let (phone, first) = admin().await;
    assert_eq!(phone.get("/info").await.json()["server_name"], AWKWARD);
    let state = json(&service(&["status", "--json"]).await);
    assert_eq!((&state["running"], &state["pid"]), (&true.into(), &first));
    let file = home.join(file);
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);

    let backend = TestBackend::at(&program.home, program.host_socket());
    let pane = backend.shell(None).await;
    let home = home.display();
    let checks = r#"kept=yes; echo "|${ANTHROPIC_API_KEY-no key}|$GOTHALO_DIR""#;
    backend.run(&pane, checks).await;
    backend
        .wait_for(&pane, &format!("|no key|{home}/.gothalo"))
        .await;
    let given = manager.model().loaded.as_ref().unwrap().env.clone();
    assert!(given.contains(&("PATH".into(), format!("{home}/bin:{home}/{AWKWARD}"))));

    let again = service(&["install"]).await;
    assert!(again.status.success(), "{again:?}");
    let (phone, second) = admin().await;
    assert_ne!(first, second);
    assert_eq!(phone.snapshot().await["panes"][0]["pane_id"], pane.as_str());

    assert!(service(&["uninstall"]).await.status.success());
    assert!(!file.exists() && !manager.model().enabled);
    assert_eq!(
        json(&program.output(&["status", "--json"]).await)["running"],
        false
    );
    backend.run(&pane, "echo same shell: $kept").await;
    backend.wait_for(&pane, "same shell: yes").await;
    assert!(service(&["uninstall"]).await.status.success());

    let failed = service(&["install", "--addr", "nonsense"]).await;
    assert_has(
        &String::from_utf8_lossy(&failed.stderr),
        &["did not start", "says why"],
    );
}

#[tokio::test]
async fn systemd_runs_restarts_and_removes_the_bridge_and_no_pane_ends() {
    life_of_a_service("systemd", "systemctl", UNIT).await;
}

#[tokio::test]
#[ignore = "needs Python, to read the plist"]
async fn launchd_runs_restarts_and_removes_the_bridge_and_no_pane_ends() {
    life_of_a_service("launchd", "launchctl", PLIST).await;
}

#[cfg(target_os = "linux")]
#[tokio::test]
#[ignore = "needs systemd-analyze"]
async fn systemd_itself_reads_the_unit_as_it_is_meant() {
    let program = awkward_program();
    let unit = program
        .stdout(&["service", "install", "--print", "-c", AWKWARD])
        .await;
    assert!(!unit.contains(ADMIN), "{unit}");
    let file = program.home.write("gothalo.service", unit);
    // It only reads the file, with a manager of its own.
    let verify = async |level| {
        let mut command = program.home.command("/usr/bin/systemd-analyze");
        command.args(["--user", "verify"]).arg(&file);
        command.env("XDG_RUNTIME_DIR", program.home.path());
        let output = command
            .env("SYSTEMD_LOG_LEVEL", level)
            .output()
            .await
            .unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    };
    let warnings = verify("warning").await;
    assert!(!warnings.contains("gothalo"), "{warnings}");
    let name = format!("Environment: GOTHALO_SERVER_NAME={AWKWARD}\n");
    // It shows arguments quoted for a shell, and turns `$$` into `$` only when it runs them.
    let argument = r#"/a \"b\" 'c' \\n %h \$\$HOME \$\${X} ; <d> &amp; é""#;
    assert_has(
        &verify("debug").await,
        &[&name, argument, "KillMode: process"],
    );
}

#[tokio::test]
async fn nothing_is_installed_over_what_is_not_gothalos_or_cannot_work() {
    let program = lone_program();
    let install = ["service", "install", "--manager", "systemd"];
    assert_has(
        &program.failure(&install).await,
        &["systemctl is not on PATH"],
    );
    let _systemd = manager(&program, "systemctl");
    let without_key = [&install[..], &["--tls-cert", "cert.pem"]].concat();
    assert_has(&program.failure(&without_key).await, &["needs both"]);
    let bridge = Serving::start(&program, &[]).await;
    let holder = format!("pid {}", bridge.pid());
    assert_has(
        &program.failure(&install).await,
        &[&holder, "stop it first"],
    );
    assert!(!program.home.path().join(UNIT).exists());

    let theirs = "[Service]\nExecStart=/usr/local/bin/gothalo serve\n";
    let file = program.home.write(UNIT, theirs);
    for step in ["install", "uninstall"] {
        let said = program
            .failure(&["service", step, "--manager", "systemd"])
            .await;
        assert_has(&said, &["was not written by gothalo"]);
    }
    assert_eq!(fs::read_to_string(file).unwrap(), theirs);

    for relative in ["here", "~dev/here"] {
        let config = serde_json::json!({ "data_dir": relative });
        program
            .home
            .write(".gothalo/config.json", config.to_string());
        assert_has(
            &program.failure(&install).await,
            &["data_dir in", "is relative"],
        );
    }
}

#[tokio::test]
async fn a_relative_path_that_something_else_overrides_is_no_obstacle() {
    let mut program = super::program();
    let pem = crate::write_tls_pem(&program.home);
    let config = r#"{"transport": {"tls_cert": "tls.pem", "tls_key": "tls.pem"}}"#;
    program.home.write(".gothalo/config.json", config);
    let print = ["service", "install", "--manager", "systemd", "--print"];
    let print = [&print[..], &["--tls-cert", "tls.pem"]].concat();
    assert_has(&program.failure(&print).await, &["transport.tls_key in"]);
    program.home.env.set("GOTHALO_TLS_KEY", &pem);
    assert_has(&program.stdout(&print).await, &["GOTHALO_TLS_KEY="]);
}
