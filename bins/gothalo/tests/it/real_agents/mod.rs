//! The real agents, in the rig, driven through the program and its routes.

/// One test for each agent, which is handed the rig's home and the agent's kind.
macro_rules! for_each_agent {
    ($test:ident) => {
        for_each_agent!($test: claude, codex, opencode, hermes, pi);
    };
    ($test:ident: $($kind:ident),*) => {$(
        #[test]
        #[ignore = "needs the rig and the real agents"]
        fn $kind() {
            gothalo_testkit::in_rig(async |home| $test(home, stringify!($kind)).await);
        }
    )*};
}

mod alerts;
mod lifecycle;
mod main_job;
mod prompts;
mod seat;
mod sessions;
mod transcript;
