//! Who the members are. Each sends heartbeats that everyone hears, and nothing is stored.

use std::sync::Arc;
use std::time::{Duration, Instant};

use async_nats::Message;
use bytes::Bytes;
use futures_util::StreamExt;
use serde_json::{Map, Value};
use tokio::time::sleep_until;

use crate::error::Error;
use crate::records::{MemberRecord, decode, encode};
use crate::registers::PAUSES;
use crate::session::{Phase, Session};

const MISSED_BEATS: u32 = 4;

/// Returns the task, which ends when the process leaves.
pub(crate) async fn start(session: Arc<Session>) -> Result<impl Future<Output = ()>, Error> {
    let Session { server, names, .. } = &*session;
    let (beats, roll_call, inbox) = (names.subject("member"), names.subject("roll-call"), server.client.new_inbox());
    let mut heard =
        futures_util::stream::select(server.subscribe(beats.clone()).await?, server.subscribe(inbox.clone()).await?);
    let mut calls = server.subscribe(roll_call.clone()).await?;
    let mut vacated = server.subscribe(names.subject("vacated")).await?;
    let mut pauses = server.subscribe(names.subject(PAUSES)).await?;
    // A newcomer need not wait for the others' next heartbeats.
    let _ = server.client.publish_with_reply(roll_call, inbox, Bytes::new()).await;
    Ok(async move {
        session.reaches(Phase::Open).await;
        let mut due = Instant::now();
        loop {
            let period = session.heartbeat_period();
            tokio::select! {
                Some(beat) = heard.next() => handle_beat(&session, &beat),
                Some(call) = calls.next() => {
                    if let Some(caller) = call.reply {
                        beat(&session, caller.into_string(), period * MISSED_BEATS).await;
                    }
                }
                Some(_) = vacated.next() => session.host.handle_vacancy(),
                Some(told) = pauses.next() => {
                    if let Ok((record, _)) = decode::<Map<String, Value>>(&told.payload) {
                        session.host.handle_pauses(&record.into());
                    }
                }
                () = sleep_until(due.into()) => {
                    due = Instant::now() + period;
                    session.members.lock().retain(|_, (_, until)| *until > Instant::now());
                    beat(&session, beats.clone(), period * MISSED_BEATS).await;
                }
                () = session.reaches(Phase::Leaving) => return beat(&session, beats, Duration::ZERO).await,
            }
        }
    })
}

async fn beat(session: &Session, subject: String, valid_for: Duration) {
    if let Some(member) = session.describe().filter(|_| session.server.is_connected()) {
        session.server.tell(subject, encode(&MemberRecord { member, valid_for }, &[])).await;
    }
}

fn handle_beat(session: &Session, beat: &Message) {
    match decode(&beat.payload) {
        Ok((MemberRecord { member, valid_for }, _)) => {
            if let Some(until) = Instant::now().checked_add(valid_for) {
                session.members.lock().insert(member.id.clone(), (member, until));
            }
        }
        Err(_) if beat.status.is_some() => {}
        Err(cause) => log::warn!("a member's heartbeat is ignored, because {cause}"),
    }
}
