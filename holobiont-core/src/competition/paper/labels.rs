use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use crate::pheromone::{Fault, Matrix};

/// Past this many rows, a new one takes the place of the one that learned longest ago.
const ROWS: usize = 1024;

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Label<K> {
    key: K,
    /// The count of all updates at this row's latest.
    latest: u64,
    updates: u64,
}

/// What each row of a matrix stands for.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Labels<K> {
    rows: Vec<Label<K>>,
    updates: u64,
}

impl<K: PartialEq> Labels<K> {
    pub fn keys(&self) -> impl ExactSizeIterator<Item = &K> {
        self.rows.iter().map(|label| &label.key)
    }

    pub fn find(&self, key: &K) -> Option<usize> {
        self.keys().position(|known| known == key)
    }

    /// How often the row of `key` has been updated.
    pub fn updates(&self, key: &K) -> u64 {
        self.find(key).map_or(0, |row| self.rows[row].updates)
    }

    /// The row of `key`, which is about to be updated. A new one starts with the `initial` trails.
    pub fn claim(
        &mut self,
        key: K,
        matrix: &mut Matrix<Vec<f64>>,
        initial: impl FnOnce() -> Vec<f64>,
    ) -> Result<usize, Fault> {
        let row = match self.find(&key) {
            Some(row) => row,
            None if self.rows.len() < ROWS => {
                let row = matrix.push_row(&initial())?;
                self.rows.push(Label { key, latest: 0, updates: 0 });
                row
            }
            None => {
                let row = (0..self.rows.len()).min_by_key(|&row| self.rows[row].latest).unwrap_or(0);
                matrix.set_row(row, &initial())?;
                self.rows[row] = Label { key, latest: 0, updates: 0 };
                row
            }
        };
        self.updates = self.updates.wrapping_add(1);
        let label = &mut self.rows[row];
        (label.latest, label.updates) = (self.updates, label.updates.wrapping_add(1));
        Ok(row)
    }
}
