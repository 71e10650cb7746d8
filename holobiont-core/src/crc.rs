//! CRC-32. Its tables are worked out on first use: as constants they are 16 KB that no download can compress.

use alloc::boxed::Box;

use crc::{CRC_32_ISO_HDLC, Crc, Digest, Table};
use once_cell::race::OnceBox;

type Crc32 = Crc<u32, Table<16>>;

pub(crate) fn hasher() -> Digest<'static, u32, Table<16>> {
    static TABLES: OnceBox<Crc32> = OnceBox::new();
    TABLES.get_or_init(|| Box::new(Crc32::new(&CRC_32_ISO_HDLC))).digest()
}

pub(crate) fn hash(bytes: &[u8]) -> u32 {
    let mut hasher = hasher();
    hasher.update(bytes);
    hasher.finalize()
}
