//! A fleet's store in memory, which can be copied, and so set back.

use std::collections::BTreeMap;

use holobiont_core::Result;
use holobiont_core::fleet::*;

#[derive(Clone, Default)]
pub struct Memory {
    pub now: u64,
    pub holder: Option<u64>,
    term: u64,
    beat: u64,
    until: u64,
    is_handed_over: bool,
    election: Option<(u64, BTreeMap<u64, f64>)>,
    pub parts: [Option<Edition>; PARTS],
    pub log: Vec<Vec<u8>>,
    pub edits: Vec<Vec<u8>>,
    sent: BTreeMap<u64, u64>,
    wishes: BTreeMap<u64, Vec<u8>>,
    answers: BTreeMap<u64, Vec<u8>>,
}

impl Memory {
    pub fn holds(&self, text: &str) -> bool {
        let parts = self.parts.iter().flatten().map(|edition| &*edition.bytes);
        let mut values = parts.chain(self.log.iter().chain(&self.edits).map(Vec::as_slice));
        values.any(|bytes| String::from_utf8_lossy(bytes).contains(text))
    }

    fn crown(&mut self, queen: u64, is_handed_over: bool) {
        (self.holder, self.term, self.beat) = (Some(queen), self.term + 1, 0);
        (self.until, self.is_handed_over, self.election) = (self.now + LEASE_MS, is_handed_over, None);
    }

    fn bid(&mut self, replica: u64, bid: f64) {
        if self.holder.is_none() && self.is_handed_over {
            return self.crown(replica, true);
        }
        self.election.take_if(|(closes, _)| self.now.abs_diff(*closes) > ELECTION_MS);
        let (closes, bids) = self.election.get_or_insert((self.now + ELECTION_MS, BTreeMap::new()));
        bids.insert(replica, bid);
        if self.now >= *closes && bids.iter().max_by(|a, b| a.1.total_cmp(b.1)).unwrap().0 == &replica {
            self.crown(replica, false);
        }
    }
}

impl Store for Memory {
    fn visit(&mut self, visit: &Visit) -> Result<Briefing> {
        let me = visit.replica;
        if visit.term > self.term {
            (self.holder, self.term, self.until, self.is_handed_over, self.election) =
                (None, visit.term, 0, false, None);
        }
        if let Some(bid) = visit.bid.filter(|_| self.holder != Some(me) && self.until <= self.now) {
            self.bid(me, bid);
        }
        let mut briefing = Briefing { term: self.term, ..Briefing::default() };
        for edition in self.parts.iter().flatten() {
            let Some(own) = visit.versions[edition.part].filter(|own| *own <= edition.version) else {
                continue;
            };
            briefing.editions.extend((own < edition.version).then(|| edition.clone()));
            if edition.part == visit.edits.0 {
                let read = if own < edition.version { 0 } else { visit.edits.1 as usize };
                briefing.edits = self.edits.iter().skip(read).cloned().collect();
            }
        }
        let stored = self.sent.entry(me).or_default();
        for (seq, batch) in &visit.batches {
            if *stored >= visit.after && seq > stored {
                self.log.push(batch.to_vec());
                *stored = *seq;
            }
        }
        briefing.stored = *stored;
        briefing.answer = self.answers.remove(&me);
        self.wishes
            .extend(visit.wish.iter().filter(|_| briefing.answer.is_none()).map(|wish| (me, wish.to_vec())));
        let versions = self.parts.each_ref().map(|part| part.as_ref().map_or(0, |edition| edition.version));
        let crown = Crown { beat: self.beat, is_handed_over: self.is_handed_over, versions };
        Ok(Briefing { crown: (self.holder == Some(me)).then_some(crown), ..briefing })
    }

    fn rule(&mut self, decree: &Decree) -> Result<Option<Docket>> {
        let mut read = decree.read as usize;
        if (self.holder, self.term, self.beat) != (Some(decree.queen), decree.term, decree.beat)
            || self.log.len() < read
        {
            return Ok(None);
        }
        if decree.trim.is_some() {
            self.log.drain(..std::mem::take(&mut read));
        }
        decree.editions.iter().for_each(|edition| self.parts[edition.part] = Some(edition.clone()));
        self.edits.retain(|_| !decree.clears_edits);
        self.edits.extend_from_slice(&decree.edits);
        self.log.extend(decree.entry.clone());
        for (replica, answer) in &decree.answers {
            self.answers.insert(*replica, answer.to_vec());
            self.wishes.remove(replica);
        }
        self.sent.retain(|replica, _| !decree.gone.contains(replica));
        match decree.succession {
            Succession::Stay(ms) => {
                (self.beat, self.until, self.election) = (self.beat + 1, self.now + ms, None)
            }
            Succession::Heir(heir) => self.crown(heir, true),
            Succession::Anyone => (self.holder, self.until, self.is_handed_over) = (None, 0, true),
        }
        let entries: Vec<_> = self.log[read..].iter().take(50).cloned().collect();
        let has_more = self.log.len() > read + entries.len();
        Ok(Some(Docket { entries, has_more, wishes: self.wishes.clone().into_iter().collect() }))
    }
}
