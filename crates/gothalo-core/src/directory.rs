//! The check on a directory that a client names.

use crate::{ErrorKind, Result};

/// Refuses a path that is not an existing directory, written in full. `field` is what the request calls it.
///
/// Herdr opens the home directory in place of one that it cannot use, and a path that would have to
/// be tidied may not be the one that the user confirmed.
pub(crate) async fn check_directory(field: &str, path: Option<&str>) -> Result<()> {
    let Some(path) = path else { return Ok(()) };
    let untidy = |rest: &str| rest.split('/').any(|part| matches!(part, "" | "." | ".."));
    let problem = match path.strip_prefix('/') {
        None => "is not an absolute path".to_owned(),
        Some(rest) if rest.ends_with('/') => "ends in a slash".to_owned(),
        Some(rest) if !rest.is_empty() && untidy(rest) => {
            "has a `.`, a `..` or a doubled slash in it".to_owned()
        }
        Some(_) => match tokio::fs::metadata(path).await {
            Ok(found) if found.is_dir() => return Ok(()),
            Ok(_) => "is not a directory".to_owned(),
            Err(error) => format!("cannot be used: {}", error.kind()),
        },
    };
    Err(ErrorKind::Invalid.because(format_args!("{field} {path:?} {problem}")))
}
