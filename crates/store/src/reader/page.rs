//! Pages of calls, and scans made of pages.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use memchr::memmem::Finder;
use postern_api::log::{LogFilter, LogOrder, LogPage, LogQuery, LoggedCall};
use rusqlite::{Connection, OptionalExtension};

use super::Reader;
use super::selection::Selection;
use crate::index::{self, Entry, SEARCHED, sieve};
use crate::{Error, Result};

const DEFAULT_CALLS: u32 = 100;
const MOST_CALLS: u32 = 1_000;
const MOST_BYTES: usize = 1024 * 1024;
/// A search that the sieves cannot narrow returns what it has by then, and where to go on.
const SEARCH_TIME: Duration = Duration::from_millis(25);

impl Reader {
    pub fn page(&self, query: &LogQuery) -> Result<LogPage> {
        self.page_within(query, SEARCH_TIME)
    }

    pub(crate) fn page_within(&self, query: &LogQuery, search_time: Duration) -> Result<LogPage> {
        let deadline = Instant::now() + search_time;
        let limit = query.limit.unwrap_or(DEFAULT_CALLS).clamp(1, MOST_CALLS) as usize;
        let mut search = Search::new(&query.filter);
        let mut selection = Selection::new(&self.db, &query.filter)?;
        let (oldest, latest) = selection.ids.clone().into_inner();
        selection.ids = match (query.order, query.cursor) {
            (_, None) => oldest..=latest,
            (LogOrder::NewestFirst, Some(cursor)) => oldest..=latest.min(cursor.saturating_sub(1)),
            (LogOrder::OldestFirst, Some(cursor)) => oldest.max(cursor.saturating_add(1))..=latest,
        };
        let mut page = LogPage { latest, ..LogPage::default() };
        let mut bytes = 0;
        selection.each_segment(query.order, |segment, entries| {
            let found = search.as_mut().map(|search| search.within(&self.db, segment, entries)).transpose()?;
            for entry in entries.iter().filter(|entry| found.as_ref().is_none_or(|found| found.contains(&entry.id))) {
                let Some(call) = self.call(entry.id)? else { continue };
                bytes += call.arguments.len() + call.reason.len();
                page.calls.push(call);
                if page.calls.len() == limit || bytes >= MOST_BYTES {
                    page.next = Some(entry.id);
                    return Ok(ControlFlow::Break(()));
                }
            }
            if search.is_some() && Instant::now() >= deadline {
                page.next = entries.last().map(|entry| entry.id);
                return Ok(ControlFlow::Break(()));
            }
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(page)
    }

    /// Visits every call that matches, oldest first, up to the newest one when the scan began.
    pub fn scan(&self, filter: &LogFilter, mut visit: impl FnMut(LoggedCall)) -> Result<()> {
        self.try_scan(filter, |call| {
            visit(call);
            Ok::<_, Error>(())
        })
    }

    /// A [`scan`](Self::scan) that ends at the first error. No transaction is open while `visit` runs, so a slow
    /// visitor does not make the write-ahead log grow.
    pub fn try_scan<E: From<Error>>(
        &self,
        filter: &LogFilter,
        mut visit: impl FnMut(LoggedCall) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut query =
            LogQuery { filter: filter.clone(), order: LogOrder::OldestFirst, cursor: None, limit: Some(MOST_CALLS) };
        let mut end = None;
        loop {
            let page = self.page(&query)?;
            let end = *end.get_or_insert(page.latest);
            page.calls.into_iter().take_while(|call| call.id <= end).try_for_each(&mut visit)?;
            query.cursor = page.next.filter(|&next| next < end);
            if query.cursor.is_none() {
                return Ok(());
            }
        }
    }
}

struct Search {
    /// In lower case.
    words: Vec<Finder<'static>>,
    grams: Vec<usize>,
    text: Vec<u8>,
}

impl Search {
    fn new(filter: &LogFilter) -> Option<Self> {
        // Arguments are stored as JSON, where the backslashes of a Windows path are doubled.
        let search = filter.search.as_deref()?.to_ascii_lowercase().replace(r"\\", r"\").replace('\\', r"\\");
        let words: Vec<_> = search.split_whitespace().map(|word| Finder::new(word).into_owned()).collect();
        let grams = words.iter().flat_map(|word| sieve::grams(word.needle())).collect();
        (!words.is_empty()).then_some(Self { words, grams, text: Vec::new() })
    }

    /// The ids that match, among those from the first of `entries` to the last.
    fn within(&mut self, db: &Connection, segment: i64, entries: &[Entry]) -> Result<Vec<i64>> {
        let mut sieve = db.prepare_cached("SELECT bits FROM sieves WHERE id = ?")?;
        let may_match = sieve.query_row([segment], |row| Ok(sieve::may_hold(index::bytes(row, 0), &self.grams)));
        let (Some(first), Some(last), None | Some(true)) = (entries.first(), entries.last(), may_match.optional()?)
        else {
            return Ok(Vec::new());
        };
        let mut select = db.prepare_cached(&format!("SELECT id, {SEARCHED} FROM calls WHERE id BETWEEN ? AND ?"))?;
        let columns = select.column_count();
        let mut rows = select.query([first.id.min(last.id), first.id.max(last.id)])?;
        let mut found = Vec::new();
        while let Some(row) = rows.next()? {
            self.text.clear();
            for column in 1..columns {
                self.text.extend_from_slice(index::bytes(row, column));
                self.text.push(b'\n');
            }
            self.text.make_ascii_lowercase();
            if self.words.iter().all(|word| word.find(&self.text).is_some()) {
                found.push(row.get(0)?);
            }
        }
        Ok(found)
    }
}
