//! Builds the browser's assets, and writes the table of them that `src/assets.rs` includes.
//!
//! The islands are `app` compiled to wasm by a second cargo. Without the wasm target the build
//! warns and goes on without them. `EBBGATE_ISLANDS=required` makes that an error, and `=off` leaves
//! them out in any case. `EBBGATE_WASM_RUSTC` names another compiler for this one job.

use std::{
    env,
    fmt::Write as _,
    fs,
    io::Write as _,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};
use flate2::{Compression, write::GzEncoder};

const WASM: &str = "wasm32-unknown-unknown";
/// In cascade order.
const STYLES: [&str; 7] = ["tokens", "base", "frame", "cards", "forms", "figures", "privacy"];

fn main() -> Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().context("no workspace")?;
    let out = PathBuf::from(env::var("OUT_DIR")?);
    for path in ["app", "crates/model", "style", "Cargo.lock"] {
        println!("cargo::rerun-if-changed={}", root.join(path).display());
    }
    for variable in ["EBBGATE_ISLANDS", "EBBGATE_WASM_RUSTC", "CLIPPY_ARGS"] {
        println!("cargo::rerun-if-env-changed={variable}");
    }

    let styles = STYLES.map(|name| fs::read(root.join(format!("style/{name}.css"))));
    let mut assets = vec![
        ("ebbgate.css", "text/css", styles.into_iter().collect::<Result<Vec<_>, _>>()?.concat()),
        ("page.js", "text/javascript", fs::read(root.join("app/page.js"))?),
        ("icon.svg", "image/svg+xml", fs::read(root.join("style/icon.svg"))?),
    ];
    let islands = islands(root, &out)?;
    match &islands {
        Some(folder) => assets.extend([
            ("islands.js", "text/javascript", fs::read(folder.join("islands.js"))?),
            ("islands_bg.wasm", "application/wasm", fs::read(folder.join("islands_bg.wasm"))?),
        ]),
        None => {
            assets.push(("refresh.js", "text/javascript", fs::read(root.join("app/refresh.js"))?))
        }
    }

    let mut table = format!(
        "pub const HAS_ISLANDS: bool = {};\nconst ASSETS: &[Asset] = &[\n",
        islands.is_some()
    );
    for (name, media_type, bytes) in assets {
        let (etag, path) =
            (format!("\"{:08x}\"", crc32fast::hash(&bytes)), out.join(format!("{name}.gz")));
        let mut gzip = GzEncoder::new(fs::File::create(&path)?, Compression::best());
        gzip.write_all(&bytes)?;
        gzip.finish()?;
        let (mut brotli, tighter) =
            (brotli::CompressorWriter::new(Vec::new(), 4096, 9, 22), path.with_extension("br"));
        brotli.write_all(&bytes)?;
        fs::write(&tighter, brotli.into_inner())?;
        writeln!(
            table,
            "Asset {{ name: {name:?}, media_type: {media_type:?}, etag: {etag:?}, \
             gzipped: include_bytes!({path:?}), brotli: include_bytes!({tighter:?}) }},"
        )?;
    }
    Ok(fs::write(out.join("assets.rs"), table + "];\n")?)
}

/// The folder with the wasm bundle, if one is built.
fn islands(root: &Path, out: &Path) -> Result<Option<PathBuf>> {
    let wanted = env::var("EBBGATE_ISLANDS").unwrap_or_default();
    if wanted == "off" || env::var_os("CLIPPY_ARGS").is_some() {
        return Ok(None);
    }
    let rustc = env::var("EBBGATE_WASM_RUSTC").or_else(|_| env::var("RUSTC"))?;
    let library =
        Command::new(&rustc).args(["--print", "target-libdir", "--target", WASM]).output()?;
    let library = PathBuf::from(String::from_utf8(library.stdout)?.trim());
    if !library.is_dir() {
        let advice = format!("`rustup target add {WASM}` or `./dev run` adds it");
        ensure!(wanted != "required", "the wasm target is missing: {advice}");
        // Notices when the target is added.
        let targets = library.ancestors().nth(2).filter(|targets| targets.is_dir());
        if let Some(targets) = targets {
            println!("cargo::rerun-if-changed={}", targets.display());
        }
        println!(
            "cargo::warning=no wasm target, so the dashboard is built as plain HTML; {advice}"
        );
        return Ok(None);
    }

    // OUT_DIR is <target>/<profile>/build/<package>/out. All profiles share one wasm build.
    let target =
        out.ancestors().nth(4).context("OUT_DIR is not inside a target folder")?.join("islands");
    let mut cargo = Command::new(env::var("CARGO")?);
    cargo
        .current_dir(root)
        .args([
            "rustc",
            "--package",
            "ebbgate-app",
            "--features",
            "hydrate",
            "--crate-type",
            "cdylib",
        ])
        .args(["--profile", "wasm", "--target", WASM, "--target-dir"])
        .arg(&target)
        .env("RUSTC", rustc)
        // The host's flags are not for wasm.
        .env_remove("CARGO_ENCODED_RUSTFLAGS")
        .env_remove("RUSTFLAGS");
    ensure!(cargo.status()?.success(), "the islands did not compile");

    let folder = out.join("islands");
    wasm_bindgen_cli_support::Bindgen::new()
        .input_path(target.join(WASM).join("wasm/ebbgate_app.wasm"))
        .out_name("islands")
        .web(true)?
        .remove_name_section(true)
        .remove_producers_section(true)
        .generate(&folder)?;
    Ok(Some(folder))
}
