//! Holds each crate to what it may know. Only normal dependencies count: tests may use anything.

use std::collections::{HashMap, HashSet, VecDeque};
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use walkdir::WalkDir;

use crate::report;

/// The binary only wires the parts together, which takes fewer lines than this.
const BINARY_LINES: usize = 400;
const BINARY_SOURCE: &str = "bins/gothalo/src";

/// Groups of outside crates. A name also covers its family: `gix` covers `gix-diff`.
type Group = &'static [&'static str];
const ASYNC: Group = &["tokio", "futures", "mio", "socket2"];
const HTTP: Group = &["hyper", "axum", "tower-http", "tungstenite"];
const TLS: Group = &["rustls", "rcgen"];
const GIT: Group = &["gix", "git2"];
/// All cryptography is ring's, so that a build needs only Rust and a C compiler.
const OTHER_CRYPTO: Group = &["openssl", "native-tls", "aws-lc"];

/// Crates whose name only looks like a member of a forbidden family.
const HARMLESS: Group = &["openssl-probe"];

struct Rule {
    name: &'static str,
    /// The workspace crates that it may depend on directly.
    may_use: Group,
    /// What it must not reach, however indirectly.
    must_not_reach: &'static [Group],
}

const PARTS: Group = &[
    "herdr-proto",
    "herdr-client",
    "herdr-host",
    "gothalo-core",
    "gothalo-git",
    "gothalo-push",
    "gothalo-system",
    "gothalo-http",
    "gothalo-cli",
];

const RULES: &[Rule] = &[
    Rule {
        name: "herdr-proto",
        may_use: &[],
        must_not_reach: &[ASYNC, HTTP, TLS, GIT],
    },
    Rule {
        name: "herdr-client",
        may_use: &["herdr-proto"],
        must_not_reach: &[HTTP, TLS, GIT],
    },
    Rule {
        name: "herdr-host",
        may_use: &["herdr-proto"],
        must_not_reach: &[HTTP, TLS],
    },
    Rule {
        name: "gothalo-core",
        may_use: &["herdr-proto", "herdr-client"],
        must_not_reach: &[HTTP, TLS, GIT],
    },
    Rule {
        name: "gothalo-git",
        may_use: &["gothalo-core"],
        must_not_reach: &[HTTP, TLS],
    },
    Rule {
        name: "gothalo-push",
        may_use: &["gothalo-core"],
        must_not_reach: &[HTTP, TLS, GIT],
    },
    Rule {
        name: "gothalo-system",
        may_use: &["gothalo-core"],
        must_not_reach: &[HTTP, TLS, GIT],
    },
    Rule {
        name: "gothalo-http",
        may_use: &["gothalo-core", "herdr-proto"],
        must_not_reach: &[GIT],
    },
    Rule {
        name: "gothalo-cli",
        may_use: &[
            "gothalo-core",
            "gothalo-http",
            "gothalo-push",
            "herdr-proto",
            "herdr-client",
            "herdr-host",
        ],
        must_not_reach: &[GIT],
    },
    Rule {
        name: "gothalo",
        may_use: PARTS,
        must_not_reach: &[],
    },
    Rule {
        name: "gothalo-testkit",
        may_use: PARTS,
        must_not_reach: &[],
    },
    Rule {
        name: "gothalo-bench",
        may_use: &["herdr-proto", "herdr-client"],
        must_not_reach: &[],
    },
    Rule {
        name: "xtask",
        may_use: &["herdr-proto", "gothalo-http"],
        must_not_reach: &[],
    },
];

pub(crate) fn check(root: &Path) -> Result<()> {
    let graph = Graph::load(root)?;
    let mut problems: Vec<_> = graph
        .members
        .iter()
        .flat_map(|id| graph.problems(id))
        .collect();
    let lines = rust_lines(&root.join(BINARY_SOURCE))
        .with_context(|| format!("cannot read {BINARY_SOURCE}"))?;
    if lines >= BINARY_LINES {
        problems.push(format!(
            "{BINARY_SOURCE} has {lines} lines, and must stay under {BINARY_LINES}"
        ));
    }
    report(
        "the workspace breaks the rules in xtask/src/edges.rs",
        &problems,
    )?;
    println!(
        "{} crates keep to their edges; {BINARY_SOURCE} has {lines} lines",
        graph.members.len()
    );
    Ok(())
}

/// Packages by Cargo's id.
struct Graph {
    members: Vec<String>,
    names: HashMap<String, String>,
    dependencies: HashMap<String, Vec<String>>,
}

impl Graph {
    fn load(root: &Path) -> Result<Self> {
        let output = Command::new(env!("CARGO"))
            .args([
                "metadata",
                "--format-version=1",
                "--filter-platform=host-tuple",
            ])
            .current_dir(root)
            .output()
            .context("cannot run cargo metadata")?;
        ensure!(
            output.status.success(),
            "cargo metadata failed: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        let metadata: Metadata =
            serde_json::from_slice(&output.stdout).context("cannot read cargo's metadata")?;
        let dependencies = metadata.resolve.nodes.into_iter().map(|node| {
            let normal = node
                .deps
                .into_iter()
                .filter(|edge| edge.dep_kinds.iter().any(|used| used.kind.is_none()));
            (node.id, normal.map(|edge| edge.pkg).collect())
        });
        Ok(Self {
            members: metadata.workspace_members,
            names: metadata
                .packages
                .into_iter()
                .map(|package| (package.id, package.name))
                .collect(),
            dependencies: dependencies.collect(),
        })
    }

    fn problems(&self, member: &str) -> Vec<String> {
        let name = &self.names[member];
        let Some(rule) = RULES.iter().find(|rule| rule.name == name) else {
            return vec![format!("{name} has no rule")];
        };
        let mut problems = Vec::new();
        for id in self.dependencies[member]
            .iter()
            .filter(|id| self.members.contains(id))
        {
            if !rule.may_use.contains(&self.names[id].as_str()) {
                problems.push(format!("{name} must not depend on {}", self.names[id]));
            }
        }

        // Breadth first, so that each path shown is a shortest one.
        let mut seen = HashSet::from([member]);
        let mut queue = VecDeque::from([(member, name.clone())]);
        while let Some((from, path)) = queue.pop_front() {
            for id in self.dependencies[from]
                .iter()
                .filter(|id| seen.insert(id.as_str()))
            {
                let reached = &self.names[id];
                let path = format!("{path} -> {reached}");
                if rule
                    .must_not_reach
                    .iter()
                    .chain([&OTHER_CRYPTO])
                    .any(|group| covers(group, reached))
                {
                    problems.push(format!("{name} must not reach {reached}: {path}"));
                } else {
                    queue.push_back((id, path));
                }
            }
        }
        problems
    }
}

fn covers(group: Group, name: &str) -> bool {
    let in_family = |family: &&str| {
        name.strip_prefix(family)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
    };
    group.iter().any(in_family) && !HARMLESS.contains(&name)
}

fn rust_lines(path: &Path) -> std::io::Result<usize> {
    let mut lines = 0;
    for entry in WalkDir::new(path) {
        let path = entry?.into_path();
        if path.extension().is_some_and(|extension| extension == "rs") {
            lines += fs::read_to_string(path)?.lines().count();
        }
    }
    Ok(lines)
}

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Package>,
    workspace_members: Vec<String>,
    resolve: Resolve,
}

#[derive(Deserialize)]
struct Package {
    id: String,
    name: String,
}

#[derive(Deserialize)]
struct Resolve {
    nodes: Vec<Node>,
}

#[derive(Deserialize)]
struct Node {
    id: String,
    deps: Vec<Edge>,
}

#[derive(Deserialize)]
struct Edge {
    pkg: String,
    dep_kinds: Vec<EdgeKind>,
}

#[derive(Deserialize)]
struct EdgeKind {
    /// `dev` or `build`; nothing for a normal dependency.
    kind: Option<String>,
}
