//! When each suggestion is offered, and its words.

use std::path::Path;

use shell_words::quote;

use super::{Action, Performer, Suggestion, SuggestionKind, SuggestionParams};
use crate::git::RepoState;
use crate::machine::Listener;

const REMEDY: &str = "For a direct link, start it on all interfaces, with --host or 0.0.0.0.";

/// How a phone gets to a server.
pub(super) enum Link {
    Direct(String),
    Relayed(String),
}

fn offer(kind: SuggestionKind, action: Action, label: &str, detail: &str) -> Suggestion {
    Suggestion {
        kind,
        performer: match action {
            Action::PromptAgent => Performer::Agent,
            _ => Performer::App,
        },
        label: label.to_owned(),
        detail: detail.to_owned(),
        action,
        params: SuggestionParams::default(),
        rank: match kind {
            SuggestionKind::GitConflict => 30,
            SuggestionKind::DevServer => 25,
            SuggestionKind::GitDirty => 20,
            SuggestionKind::CreatePr => 18,
            SuggestionKind::DevServerLocal => 15,
            SuggestionKind::ShellIdle => 10,
        },
    }
}

pub(super) fn server(listener: &Listener, link: Option<Link>) -> Suggestion {
    use SuggestionKind::{DevServer, DevServerLocal};
    let port = listener.address.port();
    let (who, lead) = match listener.program.as_str() {
        "" => ("The server", String::new()),
        program => (program, format!("{program} · ")),
    };
    let (kind, state, url, note) = match link {
        Some(Link::Direct(url)) => (DevServer, "serving", Some(url), None),
        Some(Link::Relayed(url)) => {
            let note = format!(
                "{who} listens on loopback only, so the bridge forwards its traffic, \
                 hot reload included. {REMEDY}"
            );
            (DevServerLocal, "via the bridge", Some(url), Some(note))
        }
        None if listener.address.ip().is_loopback() => {
            let note = format!(
                "{who} listens on port {port} of loopback only, which a phone cannot reach. {REMEDY}"
            );
            (DevServerLocal, "bound to localhost", None, Some(note))
        }
        None => {
            let note = format!(
                "{who} listens on port {port} of all interfaces, but the bridge knows this machine \
                 only as loopback, which a phone cannot reach. Set transport.public_url."
            );
            (DevServerLocal, "bound to localhost", None, Some(note))
        }
    };
    let (action, label) = match url {
        Some(_) => (Action::OpenUrl, format!("Open :{port}")),
        None => (Action::ShowNote, format!(":{port} is local-only")),
    };
    let mut suggestion = offer(kind, action, &label, &format!("{lead}{state}"));
    let params = &mut suggestion.params;
    (params.url, params.port, params.note) = (url, Some(port.to_string()), note);
    suggestion
}

pub(super) fn idle_shell(state: &RepoState) -> Suggestion {
    let name = Path::new(&state.root).file_name().unwrap_or_default();
    let detail = format!("idle shell in {}", name.display());
    offer(
        SuggestionKind::ShellIdle,
        Action::StartAgent,
        "Start an agent",
        &detail,
    )
}

/// What an agent's repository calls for.
pub(super) fn work(state: &RepoState) -> Vec<Suggestion> {
    if let Some(operation) = state.operation {
        let detail = format!("{} in progress", operation.as_str());
        return vec![offer(
            SuggestionKind::GitConflict,
            Action::OpenDiff,
            "Resolve",
            &detail,
        )];
    }
    let review = state.dirty.then(|| {
        let detail = format!("{} changed", counted(state.changed, "file"));
        offer(
            SuggestionKind::GitDirty,
            Action::OpenDiff,
            "Review changes",
            &detail,
        )
    });
    review.into_iter().chain(pull_request(state)).collect()
}

/// The app applies the same test to `/diff` before it sends the prompt.
fn pull_request(state: &RepoState) -> Option<Suggestion> {
    let RepoState {
        branch,
        remote,
        default_branch,
        ..
    } = state;
    let has_work = state.ahead > 0 || state.dirty;
    if branch.is_empty() || remote.is_empty() || branch == default_branch || !has_work {
        return None;
    }
    let prompt = pull_request_prompt(state);
    // A name could hold a key press, or be taken by git for an option.
    if prompt.contains(char::is_control)
        || remote.starts_with('-')
        || branch.starts_with(['-', '+'])
    {
        return None;
    }
    let base = if default_branch.is_empty() {
        "default"
    } else {
        default_branch
    };
    let mut parts = vec![format!("{branch} → {base}")];
    parts.extend((state.ahead > 0).then(|| format!("{} ahead", counted(state.ahead, "commit"))));
    parts.extend(state.dirty.then(|| "uncommitted changes".to_owned()));
    parts.extend(
        state
            .upstream
            .is_empty()
            .then(|| "not pushed yet".to_owned()),
    );
    let detail = parts.join(" · ");
    let mut suggestion = offer(
        SuggestionKind::CreatePr,
        Action::PromptAgent,
        "Create PR",
        &detail,
    );
    suggestion.params.prompt = Some(prompt);
    Some(suggestion)
}

fn pull_request_prompt(state: &RepoState) -> String {
    let (remote, branch) = (quote(&state.remote), quote(&state.branch));
    let commit = if state.dirty {
        " First commit what is outstanding, with a Conventional Commits message."
    } else {
        ""
    };
    let base = match state.default_branch.as_str() {
        "" => String::new(),
        base => format!(" --base {}", quote(base)),
    };
    format!(
        "Open a pull request for the branch {branch}.{commit} Push with `git push -u {remote} {branch}`. \
         Then run `gh pr create{base}`, with a title and a body that say what changed and why. \
         Do not switch branches, rebase or force-push. Reply with the pull request's URL."
    )
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
