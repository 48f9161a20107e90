//! A round-robin reverse proxy, set up by the variables in ../../target.hcl.

use std::env;
use std::fs::File;
use std::io::Write;
use std::net::SocketAddr;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{SystemTime, UNIX_EPOCH};

use async_trait::async_trait;
use pingora_core::apps::HttpServerOptions;
use pingora_core::listeners::tls::TlsSettings;
use pingora_core::protocols::http::v2::server::H2Options;
use pingora_core::protocols::tls::ALPN;
use pingora_core::server::configuration::ServerConf;
use pingora_core::server::Server;
use pingora_core::tls::ssl::{SslOptions, SslSessionCacheMode, SslVersion};
use pingora_core::upstreams::peer::HttpPeer;
use pingora_core::{Error, Result};
use pingora_proxy::{http_proxy_service, ProxyHttp, Session};

type Setup<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The HTTP/2 upload window of every proxy, in bytes.
const WINDOW: u32 = 1 << 20;

/// By default an HTTP/2 connection to an origin carries one request at a time.
const ORIGIN_STREAMS: usize = 250;

struct RoundRobin {
    origins: Vec<SocketAddr>,
    http2_origins: bool,
    next: AtomicUsize,
    log: Option<File>,
}

#[async_trait]
impl ProxyHttp for RoundRobin {
    type CTX = ();

    fn new_ctx(&self) -> Self::CTX {}

    async fn upstream_peer(&self, _: &mut Session, _: &mut Self::CTX) -> Result<Box<HttpPeer>> {
        let turn = self.next.fetch_add(1, Ordering::Relaxed);
        let origin = self.origins[turn % self.origins.len()];
        let mut peer = HttpPeer::new(origin, false, String::new());
        if self.http2_origins {
            peer.options.set_http_version(2, 2);
            peer.options.max_h2_streams = ORIGIN_STREAMS;
        }
        Ok(Box::new(peer))
    }

    async fn logging(&self, session: &mut Session, _: Option<&Error>, _: &mut Self::CTX) {
        if let Some(mut log) = self.log.as_ref() {
            // One write per line, as nginx does. A lost line fails the access_log check.
            let _ = log.write_all(log_line(session).as_bytes());
        }
    }
}

fn log_line(session: &Session) -> String {
    let request = session.req_header();
    let now = SystemTime::now().duration_since(UNIX_EPOCH);
    format!(
        "{} [{}] \"{} {} {:?}\" {} {}\n",
        session.client_addr().map_or("-".into(), |a| a.to_string()),
        now.unwrap_or_default().as_millis(),
        request.method,
        request.uri,
        request.version,
        session.response_written().map_or(0, |r| r.status.as_u16()),
        session.body_bytes_sent(),
    )
}

fn setting(name: &str) -> Setup<String> {
    env::var(name).map_err(|err| format!("{name}: {err}").into())
}

fn http2_options(streams: u32) -> H2Options {
    let mut options = H2Options::new();
    options
        .max_concurrent_streams(streams)
        .initial_window_size(WINDOW)
        .initial_connection_window_size(WINDOW);
    options
}

fn tls_settings(version: &str, alpn: ALPN) -> Setup<TlsSettings> {
    let version = match version {
        "1.2" => SslVersion::TLS1_2,
        "1.3" => SslVersion::TLS1_3,
        other => return Err(format!("TLS_VERSION must be 1.2 or 1.3, not {other}").into()),
    };
    let mut tls = TlsSettings::intermediate(&setting("TLS_CERT")?, &setting("TLS_KEY")?)?;
    tls.set_alpn(alpn);
    tls.set_min_proto_version(Some(version))?;
    tls.set_max_proto_version(Some(version))?;
    tls.set_cipher_list("ECDHE-ECDSA-AES128-GCM-SHA256")?;
    tls.set_ciphersuites("TLS_AES_128_GCM_SHA256")?;
    if env::var_os("TLS_TICKETS").is_none() {
        tls.set_options(SslOptions::NO_TICKET);
    }
    tls.set_session_cache_mode(SslSessionCacheMode::OFF);
    Ok(tls)
}

fn main() -> Setup<()> {
    if env::args().any(|arg| arg == "--version") {
        println!("pingora {}", env!("CARGO_PKG_VERSION"));
        return Ok(());
    }

    let origins = setting("ORIGINS")?
        .split(',')
        .map(str::parse)
        .collect::<std::result::Result<Vec<SocketAddr>, _>>()?;
    let log = env::var_os("ACCESS_LOG")
        .map(|path| File::options().create(true).append(true).open(path))
        .transpose()?;
    let proxy = RoundRobin {
        origins,
        http2_origins: env::var_os("HTTP2_ORIGINS").is_some(),
        next: AtomicUsize::new(0),
        log,
    };

    let conf = ServerConf {
        threads: 1,
        work_stealing: false,
        upstream_keepalive_pool_size: setting("POOL")?.parse()?,
        // It counts the first attempt too.
        max_retries: 1,
        // By default SIGTERM takes five minutes.
        grace_period_seconds: Some(0),
        graceful_shutdown_timeout_seconds: Some(0),
        ..Default::default()
    };
    let mut server = Server::new_with_opt_and_conf(None, conf);
    server.bootstrap();

    let listen = setting("LISTEN")?;
    let mut service = http_proxy_service(&server.configuration, proxy);
    let tls_version = env::var("TLS_VERSION");
    let mut alpn = ALPN::H1;
    if let Ok(streams) = env::var("HTTP2_STREAMS") {
        alpn = ALPN::H2;
        let mut options = HttpServerOptions::default();
        options.h2c = tls_version.is_err();
        let app = service.app_logic_mut().ok_or("the service has no proxy")?;
        app.server_options = Some(options);
        app.h2_options = Some(http2_options(streams.parse()?));
    }
    match tls_version {
        Ok(version) => service.add_tls_with_settings(&listen, None, tls_settings(&version, alpn)?),
        Err(_) => service.add_tcp(&listen),
    }
    server.add_service(service);
    server.run_forever()
}
