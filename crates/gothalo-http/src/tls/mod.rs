//! HTTPS: the certificate that is served.

mod pinned;

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustls::ServerConfig;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::{self, PemObject};
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;
use tokio::sync::Mutex;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;

/// Bytes that are read of a PEM file. A long chain has a hundredth of this.
const MAX_PEM: u64 = 1024 * 1024;
/// The first byte of every TLS handshake.
const HANDSHAKE: u8 = 0x16;
const NOT_TLS: &[u8] = b"HTTP/1.1 400 Bad Request\r\ncontent-type: text/plain; charset=utf-8\r\n\
    content-length: 36\r\nconnection: close\r\n\r\nthis port speaks TLS: use https://.\n";

/// A certificate and its key, in PEM files that may be replaced while the server runs.
///
/// The files are read for each new connection, which costs less than its handshake. So a renewal
/// needs no signal and no watcher, however it is written: in place, by a rename, or behind a link.
#[derive(Clone)]
pub struct Tls(Arc<Mutex<Files>>);

struct Files {
    certificate: PathBuf,
    key: PathBuf,
    /// Where the served certificate is copied, for [`crate::HttpClient::pinned`].
    pin: Option<PathBuf>,
    /// What the files held when they were last usable.
    loaded: Loaded,
    /// The last complaint, so that it is logged once.
    complaint: String,
}

struct Loaded {
    pems: [Vec<u8>; 2],
    leaf: CertificateDer<'static>,
    acceptor: TlsAcceptor,
}

/// A certificate or key that cannot be served. It quotes nothing from the file.
#[derive(Debug, thiserror::Error)]
#[error("cannot use {}: {problem}", path.display())]
pub struct TlsError {
    path: PathBuf,
    problem: String,
}

fn in_file<P: ToString>(path: &Path) -> impl FnOnce(P) -> TlsError {
    |problem| TlsError {
        path: path.to_owned(),
        problem: problem.to_string(),
    }
}

impl Tls {
    /// Reads a chain, with the server's own certificate first, and its key. This blocks.
    pub fn open(certificate: PathBuf, key: PathBuf) -> Result<Self, TlsError> {
        let loaded = Loaded::new([read(&certificate)?, read(&key)?], &certificate, &key)?;
        Ok(Self(Arc::new(Mutex::new(Files {
            certificate,
            key,
            pin: None,
            loaded,
            complaint: String::new(),
        }))))
    }

    /// Keeps a copy of the certificate that is served at `pin`, from now on.
    pub async fn pin_at(&self, pin: PathBuf) -> Result<(), TlsError> {
        let mut files = self.0.lock().await;
        write_pin(&pin, &files.loaded.leaf)?;
        files.pin = Some(pin);
        Ok(())
    }

    pub(crate) async fn accept(&self, mut stream: TcpStream) -> io::Result<TlsStream<TcpStream>> {
        let mut first = [0];
        if stream.peek(&mut first).await? == 0 || first != [HANDSHAKE] {
            stream.write_all(NOT_TLS).await?;
            stream.shutdown().await?;
            // Unread input would turn the close into a reset, which can lose the reply.
            tokio::io::copy(&mut stream, &mut tokio::io::sink()).await?;
            return Err(io::ErrorKind::InvalidData.into());
        }
        let mut files = Arc::clone(&self.0).lock_owned().await;
        let acceptor = tokio::task::spawn_blocking(move || files.current()).await?;
        acceptor.accept(stream).await
    }
}

/// Leaves out the key.
impl std::fmt::Debug for Tls {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Tls").finish_non_exhaustive()
    }
}

impl Files {
    /// A renewal writes two files, and between the two they do not match. The last good pair serves.
    fn current(&mut self) -> TlsAcceptor {
        let complaint = self.renew().err().map(|error| error.to_string());
        if let Some(complaint) = complaint.as_ref().filter(|new| **new != self.complaint) {
            tracing::warn!("{complaint}; the earlier certificate is still served");
        }
        self.complaint = complaint.unwrap_or_default();
        self.loaded.acceptor.clone()
    }

    fn renew(&mut self) -> Result<(), TlsError> {
        let pems = [read(&self.certificate)?, read(&self.key)?];
        if pems != self.loaded.pems {
            self.loaded = Loaded::new(pems, &self.certificate, &self.key)?;
            tracing::info!("serving the renewed {}", self.certificate.display());
            // A full disk must not keep an expiring certificate in service.
            if let Some(Err(error)) = (self.pin.as_ref()).map(|to| write_pin(to, &self.loaded.leaf))
            {
                tracing::warn!("{error}");
            }
        }
        Ok(())
    }
}

impl Loaded {
    fn new(pems: [Vec<u8>; 2], certificate: &Path, key: &Path) -> Result<Self, TlsError> {
        let [chain, secret] = pems
            .each_ref()
            .map(|pem| pem.strip_prefix(b"\xef\xbb\xbf").unwrap_or(pem));
        let chain: Vec<_> = CertificateDer::pem_slice_iter(chain)
            .collect::<Result<_, _>>()
            .map_err(|_| in_file(certificate)("it is not whole PEM"))?;
        let leaf = (chain.first().cloned())
            .ok_or_else(|| in_file(certificate)("it holds no PEM certificate"))?;
        let secret = PrivateKeyDer::from_pem_slice(secret).map_err(|error| {
            in_file(key)(match error {
                pem::Error::NoItemsFound => "it holds no PEM private key without a passphrase",
                _ => "it is not whole PEM",
            })
        })?;
        let mut config = ServerConfig::builder_with_provider(provider())
            .with_safe_default_protocol_versions()
            .and_then(|config| config.with_no_client_auth().with_single_cert(chain, secret))
            .map_err(|error| match error {
                rustls::Error::InconsistentKeys(_) => in_file(key)(format!(
                    "it is not the key of the first certificate in {}",
                    certificate.display()
                )),
                rustls::Error::InvalidCertificate(_) => in_file(certificate)(error),
                _ => in_file(key)(error),
            })?;
        config.alpn_protocols = vec![b"http/1.1".to_vec()];
        Ok(Self {
            pems,
            leaf,
            acceptor: Arc::new(config).into(),
        })
    }
}

fn read(path: &Path) -> Result<Vec<u8>, TlsError> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_PEM + 1).read_to_end(&mut bytes))
        .map_err(in_file(path))?;
    if bytes.len() as u64 > MAX_PEM {
        return Err(in_file(path)(format!("it is over {} MiB", MAX_PEM >> 20)));
    }
    Ok(bytes)
}

fn write_pin(pin: &Path, leaf: &[u8]) -> Result<(), TlsError> {
    let write = || {
        let mut file = tempfile::NamedTempFile::new_in(pin.parent().unwrap_or(Path::new(".")))?;
        file.write_all(leaf)?;
        file.persist(pin).map_err(|failed| failed.error)
    };
    write().map(drop).map_err(in_file(pin))
}

#[allow(
    deprecated,
    reason = "ring has no post-quantum key exchange, but builds with only a C compiler"
)]
pub(crate) fn provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}
