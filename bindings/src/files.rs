//! Saved state in plain files.

use std::path::Path;

use crate::Result;
use crate::guard::catch;

/// Writes what a handle's `save` gave: atomically, and never over a damaged, foreign or newer file.
pub fn save_file(path: &Path, bytes: &[u8]) -> Result<()> {
    catch(|| holobiont_store::save_file(path, bytes))?
}

/// Reads what [`save_file`] wrote, for a handle's `load`.
pub fn read_file(path: &Path) -> Result<Vec<u8>> {
    catch(|| holobiont_store::read_file(path))?
}
