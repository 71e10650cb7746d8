//! Prints the C header.

use std::error::Error;

fn main() -> Result<(), Box<dyn Error>> {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../c");
    let config = cbindgen::Config::from_file(format!("{folder}/cbindgen.toml"))?;
    let builder = cbindgen::Builder::new().with_config(config).with_src(format!("{folder}/src/lib.rs"));
    builder.generate()?.write(std::io::stdout());
    Ok(())
}
