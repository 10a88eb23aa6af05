//! Recognises an agent by the arguments of its process.

/// Options of an interpreter whose value is the next argument, and so is not the script.
const TAKES_VALUE: &[&str] = &["-r", "--require", "--import", "--loader", "-W", "-X"];
/// Options after which an interpreter runs code from its arguments, and no script.
const RUNS_CODE: &[&str] = &["-c", "-e", "--eval", "-p", "--print"];

/// Whether `argv` runs one of `programs`, directly or as the script of Node, Bun, Python or a shell.
///
/// A script with a common name, such as `cli.js`, is known by one of `packages`: directories on
/// its path (`@openai/codex`), or the module given to `python -m`. Later arguments are never
/// looked at, so `vim claude` is not an agent.
pub(super) fn runs(argv: &[String], programs: &[&str], packages: &[&str]) -> bool {
    let Some((first, rest)) = argv.split_first() else {
        return false;
    };
    let target = if is_interpreter(name(first)) {
        script(rest)
    } else {
        Some(first.as_str())
    };
    target.is_some_and(|path| {
        programs.contains(&name(path))
            || packages
                .iter()
                .any(|package| path == *package || path.contains(&format!("/{package}/")))
    })
}

fn name(path: &str) -> &str {
    let file = path.rsplit('/').next().unwrap_or(path);
    [".exe", ".js", ".mjs", ".cjs", ".py"]
        .iter()
        .find_map(|extension| file.strip_suffix(extension))
        .unwrap_or(file)
}

fn is_interpreter(name: &str) -> bool {
    let name = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    [
        "node", "nodejs", "bun", "python", "Python", "sh", "bash", "dash", "zsh",
    ]
    .contains(&name)
}

fn script(arguments: &[String]) -> Option<&str> {
    let mut arguments = arguments.iter().map(String::as_str);
    loop {
        match arguments.next()? {
            option if RUNS_CODE.contains(&option) => return None,
            option if TAKES_VALUE.contains(&option) => _ = arguments.next(),
            option if option.starts_with('-') || option == "run" => {}
            script => return Some(script),
        }
    }
}
