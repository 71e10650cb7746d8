//! Prints the JSON Schema that `bindings/schema.json` must hold.

fn main() {
    println!("{:#}", holobiont_bindings::schema());
}
