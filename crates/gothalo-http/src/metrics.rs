//! Counts requests, and writes the counts and the bridge's census for Prometheus.

use std::collections::HashSet;
use std::time::Instant;

use axum::extract::Request;
use axum::response::{IntoResponse, Response};
use gothalo_core::Census;
use http::header;
use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::{ConstGauge, Gauge};
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::{Registry, Unit};

use crate::openapi::{Describe, Operation};
use crate::problem::{Problem, Reply};

/// From a reply out of memory to the start of an agent.
const SECONDS: [f64; 8] = [0.001, 0.005, 0.025, 0.1, 0.5, 2.0, 10.0, 60.0];

type Label<T = &'static str> = (&'static str, T);

pub(crate) struct Meters {
    /// Only these become labels, so that a stranger's paths cannot fill the memory.
    routes: HashSet<&'static str>,
    requests: Family<([Label; 1], [Label<u16>; 1]), Counter>,
    durations: Family<[Label; 1], Histogram>,
}

impl Meters {
    pub(crate) fn new(routes: impl Iterator<Item = &'static str>) -> Self {
        Self {
            routes: routes.collect(),
            requests: Family::default(),
            durations: Family::new_with_constructor(|| Histogram::new(SECONDS)),
        }
    }

    pub(crate) fn report(&self, census: &Census, sockets: usize) -> Reply<Report> {
        let mut registry = Registry::with_prefix("gothalo");
        let count = |n: usize| i64::try_from(n).unwrap_or(i64::MAX);
        for (name, help, n) in [
            ("sessions", "Backend sessions that answer", census.sessions),
            ("panes", "Panes in those sessions", census.panes),
            ("devices", "Paired devices", census.devices),
            ("websockets", "Open WebSockets", sockets),
        ] {
            registry.register(name, help, ConstGauge::new(count(n)));
        }
        let agents = Family::<Vec<Label<String>>, Gauge>::default();
        for (status, n) in &census.agents {
            // A newer backend may have any status, and the encoder does not escape it.
            let status = status.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
            let gauge = agents.get_or_create(&vec![("status", status)]);
            gauge.inc_by(count(*n));
        }
        registry.register("agents", "Agents by status", agents);
        registry.register("http_requests", "Requests answered", self.requests.clone());
        registry.register_with_unit(
            "http_request_duration",
            "Time to the head of the reply",
            Unit::Seconds,
            self.durations.clone(),
        );
        let mut text = String::new();
        encode(&mut text, &registry).map_err(Problem::internal)?;
        Ok(Report(text))
    }
}

pub(crate) async fn apply<F: Future<Output = Response>>(
    meters: &Meters,
    request: Request,
    next: impl FnOnce(Request) -> F,
) -> Response {
    let route = meters.routes.get(request.uri().path()).copied();
    let route = [("route", route.unwrap_or("other"))];
    let began = Instant::now();
    let response = next(request).await;
    let seconds = began.elapsed().as_secs_f64();
    meters.durations.get_or_create(&route).observe(seconds);
    let status = [("status", response.status().as_u16())];
    meters.requests.get_or_create(&(route, status)).inc();
    response
}

/// The metrics, in the OpenMetrics text format.
pub(crate) struct Report(String);

impl IntoResponse for Report {
    fn into_response(self) -> Response {
        let media_type = "application/openmetrics-text; version=1.0.0; charset=utf-8";
        ([(header::CONTENT_TYPE, media_type)], self.0).into_response()
    }
}

impl Describe for Report {
    fn describe(operation: &mut Operation<'_>) {
        operation.replies::<String>("application/openmetrics-text");
    }
}
