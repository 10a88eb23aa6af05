//! Every route, and who may call it. The router and the OpenAPI document are both made from this table.

mod agents;
mod alerts;
mod attach;
mod git;
mod lifecycle;
mod machine;
mod operator;
mod pairing;
mod route;
mod state;
mod transcript;

pub(crate) use route::{Access, Route};

pub(crate) fn table() -> Vec<Route> {
    let subjects = [
        pairing::routes(),
        state::routes(),
        agents::routes(),
        attach::routes(),
        lifecycle::routes(),
        transcript::routes(),
        alerts::routes(),
        git::routes(),
        machine::routes(),
        operator::routes(),
    ];
    subjects.into_iter().flatten().collect()
}
