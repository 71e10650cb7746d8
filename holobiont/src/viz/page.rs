//! The HTML around the data. No text of a user's or a model's is ever part of it: all data is in base64.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::Compression;
use flate2::write::ZlibEncoder;
use sha2::{Digest, Sha256};

const STYLE: &str = include_str!("../../web/bundle/style.css");
pub(super) const REPORT_SCRIPT: &str = include_str!("../../web/bundle/report.js");
pub(super) const DASHBOARD_SCRIPT: &str = include_str!("../../web/bundle/dashboard.js");
const ICON: &str = include_str!("../../web/icon.svg");

const OPENING: &str =
    "<!doctype html>\n<html lang=\"en\">\n<meta name=\"generator\" content=\"holobiont viz\">\n";

/// Lets the page run its own script and style, and load or send nothing unless `connect` says so.
pub(super) fn policy(script: &str, connect: &str) -> String {
    let [script, style] = [script, STYLE].map(|source| STANDARD.encode(Sha256::digest(source)));
    format!(
        "default-src 'none'; script-src 'sha256-{script}'; style-src 'sha256-{style}'; img-src data:; \
         connect-src {connect}; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
}

/// All that comes before the data and the script.
pub(super) fn head(policy: &str) -> String {
    let icon = STANDARD.encode(ICON);
    format!(
        r#"{OPENING}<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Holobiont</title>
<link rel="icon" href="data:image/svg+xml;base64,{icon}">
<style>{STYLE}</style>
<body>
<noscript>This page draws its charts with JavaScript.</noscript>
"#
    )
}

/// Writes JSON as an element that the browser keeps, and neither runs nor shows.
pub(super) fn write_packed(out: &mut impl Write, id: &str, json: &[u8]) -> io::Result<()> {
    let mut packer = ZlibEncoder::new(Vec::new(), Compression::new(3));
    packer.write_all(json)?;
    writeln!(out, r#"<script type="text/plain" id="{id}">{}</script>"#, STANDARD.encode(packer.finish()?))
}

/// Whether a file is a report, which can be made again.
pub fn is_report(path: &Path) -> bool {
    let mut start = [0; OPENING.len()];
    File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == OPENING.as_bytes()
}
