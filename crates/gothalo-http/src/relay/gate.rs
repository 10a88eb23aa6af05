//! Trades a link's token for a cookie, and keeps both from the server.

use axum::response::{IntoResponse, Response};
use gothalo_core::machine::Preview;
use http::{HeaderValue, Request, StatusCode, header};

use crate::problem::Problem;

/// The relay's own reply, or nothing if the request may be passed on as it now is.
pub(super) fn intercept<B>(preview: &Preview, request: &mut Request<B>) -> Option<Response> {
    // A browser keeps one set of cookies for all ports of a host, so each preview names its own.
    let cookie = format!("{}_{}=", Preview::PARAMETER, preview.port());
    let by_cookie = take_cookies(request).iter().any(|it| {
        it.strip_prefix(&cookie)
            .is_some_and(|token| preview.admits(token))
    });
    let parameter = format!("{}=", Preview::PARAMETER);
    let pairs = request
        .uri()
        .query()
        .into_iter()
        .flat_map(|it| it.split('&'));
    let (tokens, rest): (Vec<_>, Vec<_>) = pairs.partition(|it| it.starts_with(&parameter));
    let token = tokens
        .iter()
        .map(|it| &it[parameter.len()..])
        .find(|it| preview.admits(it));
    if token.is_none() && !by_cookie {
        let line = "this preview link is wrong or has expired; open it again from the app";
        return Some(Problem::new(StatusCode::UNAUTHORIZED, line).into_response());
    }
    if tokens.is_empty() {
        return None;
    }
    // Two slashes would name another host.
    let mut location = format!("/{}", request.uri().path().trim_start_matches(['/', '\\']));
    if !rest.is_empty() {
        location = format!("{location}?{}", rest.join("&"));
    }
    let set = token.map(|it| {
        [(
            header::SET_COOKIE,
            format!("{cookie}{it}; Path=/; HttpOnly; SameSite=Lax"),
        )]
    });
    let headers = [
        (header::LOCATION, &*location),
        (header::CACHE_CONTROL, "no-store"),
    ];
    Some((StatusCode::FOUND, set, headers).into_response())
}

/// Removes the cookies of every preview, and gives them.
fn take_cookies<B>(request: &mut Request<B>) -> Vec<String> {
    let lines = request.headers().get_all(header::COOKIE).iter();
    let pairs = lines.flat_map(|line| line.as_bytes().split(|byte| *byte == b';'));
    let (ours, theirs): (Vec<_>, Vec<_>) = pairs
        .map(<[u8]>::trim_ascii)
        .partition(|pair| pair.starts_with(Preview::PARAMETER.as_bytes()));
    let ours = ours
        .iter()
        .map(|it| String::from_utf8_lossy(it).into_owned())
        .collect();
    match HeaderValue::from_bytes(&theirs.join(&b"; "[..])) {
        Ok(theirs) if !theirs.is_empty() => request.headers_mut().insert(header::COOKIE, theirs),
        _ => request.headers_mut().remove(header::COOKIE),
    };
    ours
}
