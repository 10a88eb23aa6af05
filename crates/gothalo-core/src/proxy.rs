//! Passes an allowed call on to Herdr, in the session that its ids name.

use std::collections::BTreeSet;
use std::time::Duration;

use serde_json::{Value, json};

use crate::directory::check_directory;
use crate::ids::{each_id, qualify, qualify_all};
use crate::{Bridge, Caller, DEFAULT_SESSION, ErrorKind, Result};

/// The methods that only read.
pub const READS: [&str; 10] = [
    "session.snapshot",
    "workspace.list",
    "workspace.get",
    "worktree.list",
    "tab.list",
    "tab.get",
    "pane.list",
    "pane.get",
    "agent.list",
    "agent.get",
];

/// The methods that change something. None of them types into a pane, since that is the guard's to do.
pub const WRITES: [&str; 12] = [
    "worktree.create",
    "worktree.open",
    "worktree.remove",
    "workspace.create",
    "tab.create",
    "tab.close",
    "tab.focus",
    "tab.rename",
    "pane.split",
    "pane.close",
    "pane.focus",
    "agent.focus",
];

/// For a write. Checking out a large worktree takes far longer than any other call.
const WRITE_TIME: Duration = Duration::from_secs(120);

impl Bridge {
    /// [`Bridge::herdr`] on behalf of a caller. What is not a read needs leave to write, and is audited.
    pub async fn herdr_for(
        &self,
        caller: &Caller,
        method: String,
        params: Value,
        session: Option<String>,
    ) -> Result<Value> {
        if READS.contains(&method.as_str()) {
            return self.herdr(&method, params, session.as_deref()).await;
        }
        let action = match WRITES.contains(&method.as_str()) {
            true => format!("herdr {method}"),
            false => "herdr".to_owned(),
        };
        let target = targets(params.clone(), session.as_deref());
        let call =
            async move |bridge: Self| bridge.herdr(&method, params, session.as_deref()).await;
        self.audited(caller, &action, &target, call).await
    }

    /// Makes one of the calls in [`READS`] or [`WRITES`], and gives Herdr's result with its ids qualified.
    pub async fn herdr(
        &self,
        method: &str,
        mut params: Value,
        session: Option<&str>,
    ) -> Result<Value> {
        let writes = WRITES.contains(&method);
        if !writes && !READS.contains(&method) {
            return Err(ErrorKind::Forbidden
                .because(format_args!("method {method:?} is not on the allowlist")));
        }
        if params.is_null() {
            params = json!({});
        }
        let session = route(&mut params, session)?;
        let mut client = self.client(&session)?;
        if writes {
            // A variable such as BASH_ENV would run a command without passing the guard.
            if params["env"].as_object().is_some_and(|env| !env.is_empty()) {
                return Err(ErrorKind::Invalid.because("env cannot be set through the proxy"));
            }
            let cwd = params["cwd"].as_str().map(|cwd| cwd.trim_end_matches('/'));
            check_directory("cwd", cwd.filter(|cwd| !cwd.is_empty())).await?;
            client = client.with_timeout(WRITE_TIME);
        }
        let method = method.to_owned();
        self.finish(|bridge| async move {
            let mut result = client.call_raw(&method, params).await?;
            if writes {
                bridge.show_write(&session).await;
            }
            qualify_all(&session, &mut result);
            Ok(result)
        })
        .await
    }
}

/// Every id that a call names, as clients see it.
fn targets(mut params: Value, session: Option<&str>) -> String {
    let session = route(&mut params, session).unwrap_or_else(|_| DEFAULT_SESSION.to_owned());
    let mut ids = Vec::new();
    each_id(&mut params, &mut |id| ids.push(qualify(&session, id)));
    ids.join(" ")
}

/// Takes the session prefixes off the ids in `params`, and gives the one session that they name.
fn route(params: &mut Value, session: Option<&str>) -> Result<String> {
    if !params.is_object() {
        return Err(ErrorKind::Invalid.because("params must be an object"));
    }
    let stated = session.filter(|session| !session.is_empty() && *session != DEFAULT_SESSION);
    let mut named: BTreeSet<String> = stated.into_iter().map(str::to_owned).collect();
    each_id(params, &mut |id| {
        if let Some((session, bare)) = id.split_once('/') {
            named.insert(session.to_owned());
            *id = bare.to_owned();
        }
    });
    if named.len() > 1 {
        let named: Vec<_> = named.into_iter().collect();
        return Err(ErrorKind::Invalid.because(format_args!(
            "one call cannot span sessions: {}",
            named.join(", ")
        )));
    }
    Ok(named
        .pop_first()
        .unwrap_or_else(|| DEFAULT_SESSION.to_owned()))
}
