fn main() {
    // `sqlx::migrate!` embeds this folder, but cannot tell cargo about files that are added to it.
    println!("cargo::rerun-if-changed=../../migrations");
}
