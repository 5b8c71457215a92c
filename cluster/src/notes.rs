//! What is known of an unfinished job beyond its record: its deaths, its attempts, and when it is due.
//!
//! A job that runs once needs no note. Notes stand among the results, and expire as those do.

use rootmesh_core::JobId;

use crate::records::{Note, decode, encode};
use crate::server::Failure;
use crate::session::Session;

impl Session {
    /// The latest note, and when it was written.
    pub async fn read_note(&self, id: JobId) -> Result<Option<(Note, std::time::SystemTime)>, Failure> {
        let stored = self.server.last(&self.names.results, &self.names.note(id)).await?;
        Ok(stored.and_then(|stored| Some((decode(&stored.bytes).ok()?.0, stored.time))))
    }

    /// Returns once it is stored. If it is too large, the oldest errors are left out.
    pub async fn write_note(&self, id: JobId, mut note: Note) {
        let mut bytes = encode(&note, &[]);
        while bytes.len() > self.max_outcome().0 / 2 && !note.history.errors.is_empty() {
            note.history.errors.remove(0);
            bytes = encode(&note, &[]);
        }
        let written = self.store_among_results("store a job's attempts", &self.names.note(id), bytes, None, None).await;
        if let Some(sequence) = written.filter(|_| !note.history.errors.is_empty()) {
            self.drop_notes(id, sequence).await;
        }
    }

    /// Drops those that are `before` this sequence. Any that is missed expires in time.
    pub async fn drop_notes(&self, id: JobId, before: u64) {
        let (Session { server, names, .. }, subject) = (self, self.names.note(id));
        while let Ok(Some(note)) = server.first(&names.results, &subject).await
            && note.sequence < before
            && server.delete(&names.results, note.sequence).await.is_ok()
        {}
    }
}
