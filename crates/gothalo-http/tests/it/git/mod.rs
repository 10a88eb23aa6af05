//! Diffs and branches. What the answers hold is compared with git in `gothalo-git`.

mod branches;
mod diffs;
mod suggestions;

use std::path::PathBuf;
use std::sync::Arc;

use gothalo_core::BridgeConfig;
use gothalo_git::Gix;
use gothalo_testkit::{Home, TestBridge};

/// A bridge, and a repository on `main` in its home.
pub(crate) struct Shop {
    pub(crate) bridge: TestBridge,
    pub(crate) root: PathBuf,
}

impl Shop {
    pub(crate) async fn open() -> Self {
        Self::open_with(|_, _| {}).await
    }

    /// The same, with more parts than git.
    pub(crate) async fn open_with(add: fn(&mut BridgeConfig, &Home)) -> Self {
        let bridge = TestBridge::start_with(move |config, home| {
            add(config, home);
            config.git = Some(Arc::new(Gix::new(&home.env)));
        })
        .await;
        let identity = "[user]\nname = Test\nemail = test@example.com\n";
        bridge.home.write(".gitconfig", identity);
        let root = bridge.home.path().join("shop");
        let shop = Self { bridge, root };
        shop.write(".gitignore", ".env\n");
        shop.write("src/cart.rs", "one\ntwo\nthree\n");
        shop.git("init -b main");
        shop.git("add .");
        shop.git("commit -m First");
        shop
    }

    fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        self.bridge.home.write(&format!("shop/{path}"), content);
    }

    /// Runs git in the repository, with arguments that are split at spaces.
    pub(crate) fn git(&self, line: &str) -> String {
        let mut git = self.bridge.home.command("git").into_std();
        let output = git
            .args(line.split(' '))
            .current_dir(&self.root)
            .output()
            .unwrap();
        assert!(output.status.success(), "git {line}: {output:?}");
        String::from_utf8(output.stdout)
            .unwrap()
            .trim_end()
            .to_owned()
    }
}
