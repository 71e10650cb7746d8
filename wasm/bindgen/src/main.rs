//! Writes a module's JavaScript glue, and the module as it is shipped: `holobiont-wasm-bindgen MODULE.wasm FOLDER`.

mod arrange;

use std::error::Error;
use std::path::Path;
use std::{env, fs};

use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<(), Box<dyn Error>> {
    let [_, module, folder] = &env::args_os().collect::<Vec<_>>()[..] else {
        return Err("usage: holobiont-wasm-bindgen MODULE.wasm FOLDER".into());
    };
    let mut bindgen = Bindgen::new();
    bindgen.input_path(module).web(true)?.omit_default_module_path(true);
    bindgen.remove_name_section(true).remove_producers_section(true).generate(folder)?;

    let shipped = Path::new(folder).join(format!("{}_bg.wasm", bindgen.stem()?));
    Ok(fs::write(&shipped, arrange::arrange(&fs::read(&shipped)?)?)?)
}
