//! CRC-32. `crc32fast` holds 16 KB of tables that do not compress, so WebAssembly works them out on first use.

#[cfg(not(target_arch = "wasm32"))]
pub(crate) use crc32fast::Hasher;

pub(crate) fn hash(bytes: &[u8]) -> u32 {
    let mut hasher = Hasher::new();
    hasher.update(bytes);
    hasher.finalize()
}

#[cfg(target_arch = "wasm32")]
pub(crate) use wasm::Hasher;

#[cfg(target_arch = "wasm32")]
mod wasm {
    use alloc::boxed::Box;

    use crc::{CRC_32_ISO_HDLC, Crc, Digest, Table};
    use once_cell::race::OnceBox;

    #[derive(Clone)]
    pub(crate) struct Hasher(Digest<'static, u32, Table<16>>);

    impl Hasher {
        pub fn new() -> Self {
            static TABLES: OnceBox<Crc<u32, Table<16>>> = OnceBox::new();
            Self(TABLES.get_or_init(|| Box::new(Crc::<u32, Table<16>>::new(&CRC_32_ISO_HDLC))).digest())
        }

        #[inline(never)]
        pub fn update(&mut self, bytes: &[u8]) {
            self.0.update(bytes);
        }

        pub fn finalize(self) -> u32 {
            self.0.finalize()
        }
    }
}
