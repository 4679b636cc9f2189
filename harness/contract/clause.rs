//! The clauses of the contract. Their text lives here alone: the docs and the command line print it.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumIter, EnumString, IntoEnumIterator};

/// Whom a clause binds, and since when.
#[derive(Clone, Copy, Debug, Display, EnumIter, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Class {
    /// Today's protocol: it binds every host.
    Shipped,
    /// The proposal: it is measured on every host, and binds one that negotiates its capability.
    Proposed,
    /// It binds a client library.
    Client,
    /// It binds a tool that changes shared state between runs.
    Consumer,
}

/// A set of clauses that can be negotiated or required together.
#[derive(Clone, Copy, Debug, Display, EnumIter, EnumString, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Capability {
    /// A host stops a run, drains it, and says whether it may be reused.
    Drain,
    /// A host says which streamed results are final.
    Finality,
    /// A client keeps the client's side of the contract.
    Client,
}

/// What a history must contain for a clause to be judged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Needs {
    /// The frames and process events are enough.
    Wire,
    FixtureEvents,
    Calls,
}

macro_rules! clauses {
    ($($name:ident $id:literal $class:ident $needs:ident $says:literal $detail:literal)*) => {
        #[derive(Clone, Copy, Debug, Display, EnumIter, EnumString, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[derive(Serialize, Deserialize)]
        #[strum(ascii_case_insensitive)]
        pub enum Clause {
            $(#[doc = $says] #[serde(rename = $id)] #[strum(serialize = $id)] $name,)*
        }

        impl Clause {
            /// The public name, such as `drain.quiescent`.
            pub fn id(self) -> &'static str {
                match self { $(Clause::$name => $id,)* }
            }

            pub fn class(self) -> Class {
                match self { $(Clause::$name => Class::$class,)* }
            }

            pub fn needs(self) -> Needs {
                match self { $(Clause::$name => Needs::$needs,)* }
            }

            /// The requirement in one sentence, with no full stop.
            pub fn says(self) -> &'static str {
                match self { $(Clause::$name => $says,)* }
            }

            /// The rest of the normative text: limits, exceptions and what counts as evidence.
            pub fn detail(self) -> &'static str {
                match self { $(Clause::$name => $detail,)* }
            }
        }
    };
}

clauses! {
    FrameWellFormed "frame.well-formed" Shipped Wire
    "Every frame has a valid header, and a UTF-8 JSON body that matches the schema"
    "A frame that passes a size or nesting limit, or that the host leaves unfinished, breaks this clause. \
     Its content counts as not sent, and every other clause still applies."

    FrameByteLength "frame.byte-length" Shipped Wire
    "Lengths count bytes, in both directions"
    "Only a frame with unescaped non-ASCII text shows the difference. A host that counts characters leaves such a \
     request unanswered, or cuts its own frame short."

    RpcOneResponse "rpc.one-response" Shipped Wire
    "Every request gets exactly one response with its ID"
    "No response is required while test code still runs, for a request that follows `exit`, or after the connection \
     was cut or the process killed."

    RpcErrorShape "rpc.error-shape" Shipped Wire
    "Errors have the standard envelope and codes"
    "An error response has only `jsonrpc`, `id` and `error`. An unknown method gets -32601, a request before \
     `initialize` -32002, and a malformed run ID -32602."

    RpcStringId "rpc.string-id" Shipped Wire
    "A request with a string ID gets a response with that string"
    "JSON-RPC 2.0 allows any string as an ID, and the response repeats it as a string."

    RpcOptIn "rpc.opt-in" Shipped Wire
    "A client that does not opt in sees today's protocol"
    "Unless the client asked for drain, no response has `completion`. Unless it asked for finality, no result has \
     `outcome.is-final`."

    RpcRequestServed "rpc.request-served" Shipped Wire
    "A valid run or discovery is served, and does not end in an error"
    "A host may refuse a filter, a request that overlaps another, and one that follows a stop or a response that said \
     not reusable. A stop, `exit` or a fixture that throws may end a request in an error. So may a filter, unless \
     drain is negotiated."

    RunIdExact "run.id-exact" Shipped Wire
    "Every update carries its request's run ID"
    "This applies to test updates, attachment updates and the end marker, of runs and of discoveries."

    RunIdValidated "run.id-validated" Shipped Wire
    "A malformed run ID is refused"
    "A run ID is a GUID. A request with anything else gets an error."

    RunSelectionExact "run.selection-exact" Shipped Wire
    "Exactly the selected tests run or are discovered; an empty selection runs none"
    "Groups, and children of a selected test, may be reported too. A run that is neither stopped nor refused \
     reports every selected test that the host has discovered, except an explicit one. A test that a selected one \
     depends on may run before it."

    RunUidsUnique "run.uids-unique" Shipped Wire
    "No two tests share a UID"
    "A discovery reports each UID once. Rows that are folded into one test are one test."

    RunLastState "run.last-state" Shipped Wire
    "Every test that was begun or selected gets a last state, and keeps it"
    "No test is left in progress or on a superseded attempt, and no pass or failure turns into skipped or canceled. \
     A run with no selection selects every discovered test that is not explicit. \
     A further row, or a cleanup failure, is a further result. A run that was stopped or ended in an error is exempt."

    RunCleanupFailureVisible "run.cleanup-failure-visible" Shipped FixtureEvents
    "A cleanup that throws is visible, as a failed result or an error response"
    "This covers test, class and assembly cleanup. The failure may be reported under any test of the run."

    RunEndMarker "run.end-marker" Shipped Wire
    "The end marker precedes the response, for a stopped run too"
    "The end marker is a test update whose `changes` is null. There is exactly one, and no test update follows it."

    RunNothingAfterTerminal "run.nothing-after-terminal" Shipped Wire
    "No update follows the response or leaks into the next run"
    "An update leaks when it reports, under a later run's ID, a test that only an earlier run selected."

    ProcessConnects "process.connects" Shipped Wire
    "The host connects to the client's port"
    "A host that exits first, or has not connected by the deadline, breaks this clause."

    ProcessExits "process.exits" Shipped Wire
    "The host exits after `exit`, and when its connection closes"
    "It may first wait for test code that still runs. Any exit code will do."

    RunDuplicateIdRejected "run.duplicate-id-rejected" Proposed Wire
    "An active run ID cannot be used again"
    "A request that repeats the run ID of an unanswered request gets an error, and starts nothing."

    RunRefusalCoded "run.refusal-coded" Proposed Wire
    "With drain negotiated, a refused request gets the code for its reason, and nothing else"
    "The codes are -32010 if another request is active, -32011 if the run ID is, -32012 if the host has said not \
     reusable, and -32013 for a filter. -32011 wins over -32010. No start hook, update or end marker comes with them."

    RunOverlapAsAdvertised "run.overlap-as-advertised" Proposed Wire
    "With drain negotiated, overlapping requests are served exactly if the host advertised `requestIsolation`"
    "Such a host may put the later request off, and may refuse it for another reason. Any other host refuses it \
     at once."

    StopNoNewWork "stop.no-new-work" Proposed FixtureEvents
    "No test or retry attempt starts once the stop has taken effect"
    "A data row counts as a test. A stop has taken effect once a cancellation token of the run has fired."

    StopSignalsRunning "stop.signals-running" Proposed FixtureEvents
    "Running tests are signalled"
    "The cancellation token that the framework gives to each running test fires."

    StopIsolated "stop.isolated" Proposed Wire
    "Other runs and discoveries are untouched"
    "They are not signalled, and they complete normally. A host that cannot isolate two requests refuses the second."

    StopStatusTruthful "stop.status-truthful" Proposed FixtureEvents
    "The response says stopped exactly when work was cut short"
    "Work is cut short when a test, row, attempt, cleanup or end hook is left out, or a test gives up. Error -32800 \
     counts as saying stopped. If nothing was cut short and no token fired, either status is right. A run that \
     nobody stopped never says stopped."

    StopLateIsNormal "stop.late-is-normal" Proposed Wire
    "A run that finished first completes normally"
    "A stop for a request that has been answered changes nothing: the next run is not stopped in its place."

    DrainOutcomeReported "drain.outcome-reported" Proposed Wire
    "With drain negotiated, the response gives a status and says whether the host is reusable"
    "A stopped run or discovery gets a result with `completion`, and not silence, error -32800 or any other. One \
     that nobody stopped may still fail with an error."

    DrainQuiescent "drain.quiescent" Proposed FixtureEvents
    "No test, cleanup or data consumer runs after the response, unless that response says not reusable"
    "This applies to every run, stopped or not. A host that has abandoned running code says not reusable, and \
     never says reusable after that."

    DrainReusableWhenQuiet "drain.reusable-when-quiet" Proposed FixtureEvents
    "A run whose code all cooperated leaves the host reusable"
    "The response does not say not reusable, and the host serves the next request. A test that outlasts its timeout, \
     or has one and outlasts a stop, exempts its host from this clause: the host may have abandoned it."

    DrainFixtureCleanup "drain.fixture-cleanup" Proposed FixtureEvents
    "Whatever was initialised is cleaned up exactly once, after its tests and before the response, even if another \
     cleanup throws"
    "This covers test, class and assembly cleanup, and assembly cleanup comes last. A host that says not reusable \
     need not wait for a test or a cleanup that it has abandoned."

    DrainEndHooks "drain.end-hooks" Proposed FixtureEvents
    "Per-request end hooks run before the response"
    "An extension whose start hook ran has its end hook run once, whether or not the run was stopped."

    DrainResultsKept "drain.results-kept" Proposed FixtureEvents
    "The result of every test that finished is delivered"
    "This includes a test that finishes after the stop, and each finished data row. A failure is never hidden."

    DrainArtifactsKept "drain.artifacts-kept" Proposed FixtureEvents
    "Every artifact that was published is delivered"
    "It arrives in the response's `attachments`, or in an attachment update before the response."

    DrainConsumersFinish "drain.consumers-finish" Proposed FixtureEvents
    "A data consumer gets all that was accepted, and is not disposed while it runs"
    "A result that reached the client was accepted, so every data consumer in the host gets it too."

    DrainNoFabricatedOutcome "drain.no-fabricated-outcome" Proposed FixtureEvents
    "Unfinished tests and retry sequences get no pass or failure"
    "They may be reported as `canceled`, `discovered` or `skipped`, or not at all. The attempts of an interrupted \
     retry sequence may be reported if each is marked as not final. An expired timeout is a real failure, and never \
     a pass."

    FinalityExplicit "finality.explicit" Proposed Wire
    "A tool can tell that an outcome is final, by either of the proposal's representations"
    "A failure has `outcome.is-final` or `retry.is-superseded`, or the host negotiated `unless-superseded`. A host \
     that negotiated `explicit` puts `outcome.is-final` on every pass and every failure. Unless the run is \
     stopped, the last result of a test is not marked as not final."

    FinalityNeverRevised "finality.never-revised" Proposed Wire
    "A final result is never superseded"
    "One UID can have several results (rows, a cleanup failure), so finality is per result. What is ruled out is a \
     further attempt after a result that was given as final, and a result that is both final and superseded."

    FinalityAttemptOrder "finality.attempt-order" Proposed Wire
    "Attempts arrive in order, the superseded ones marked"
    "A host may leave superseded attempts out. Each one that it does report has `retry.is-superseded` set."

    ClientWellFormed "client.well-formed" Client Wire
    "Every frame that the client sends is valid and matches the schema"
    "After an invalid frame, nothing more is required of the host. It is also wrong to put a selection under a key \
     that hosts ignore, to send a run before `initialize`, to repeat the ID of an unanswered request, or to stop an ID \
     that no request had."

    ClientRunIdKnown "client.run-id-known" Client Calls
    "The caller knows a run's or a discovery's ID before the first update"
    "The client takes the caller's ID or reports its own, and that ID is the one on the wire."

    ClientDuplicateIdRefused "client.duplicate-id-refused" Client Wire
    "A run ID that is still active is refused"
    "The client sends nothing for the second request."

    ClientStopAwaitsTerminal "client.stop-awaits-terminal" Client Calls
    "A stopped run completes only after its response and its handlers"
    "A stop keeps the request pending, and updates are still dispatched. Only an abort ends it sooner."

    ClientOutcomeFaithful "client.outcome-faithful" Client Calls
    "The outcome has the response's status, and every result and artifact that arrived"
    "A run that the host completed is completed, even if a stop was asked for. An aborted run keeps the results that \
     its handler was given."

    ClientWaitIsNotStop "client.wait-is-not-stop" Client Calls
    "Cancelling a wait does not stop the run"
    "The wait ends at once, and nothing is sent to the host."

    ClientCancelledWaitTaints "client.cancelled-wait-taints" Client Calls
    "After a cancelled wait, no run starts on that host until it has drained"
    "The client refuses the run, or delays it until the earlier request is answered."

    ClientAbortVerifiesExit "client.abort-verifies-exit" Client Calls
    "An abort is bounded and ends with the process gone"
    "When the client reports an abort or a discard, the host and the processes that it started have exited."

    ClientFailureSurfaces "client.failure-surfaces" Client Calls
    "A failed send or read ends the operation as a failure, never as a clean stop"
    "A host that dies before it connects fails the launch. A lost host is not reported as a deadline."

    ClientStrayUpdatesDropped "client.stray-updates-dropped" Client Calls
    "Late and foreign updates reach no run's results"
    "They reach no run's update handler either."

    ClientReuseNeedsCapability "client.reuse-needs-capability" Client Wire
    "A stopped host is reusable only if it negotiated drain"
    "If the response says reusable too, so does the outcome. Otherwise the outcome says not reusable, and the next \
     run is refused."

    ClientFinalNeedsEvidence "client.final-needs-evidence" Client Calls
    "A failure counts as final only on positive evidence"
    "Asked to stop on a final failure, the client stops for one that is marked final, and for no other."

    ConsumerQuietAtSwitch "consumer.quiet-at-switch" Consumer FixtureEvents
    "No test code or handler runs across a switch of shared state"
    "Every started host has drained or is gone, and the tool has awaited its own asynchronous handlers."

    ConsumerRightMutant "consumer.right-mutant" Consumer FixtureEvents
    "A result is credited to the mutant that its test saw"
    "A mutant is killed only by a failure of a test that ran while that mutant was active."
}

impl Clause {
    pub fn all() -> impl Iterator<Item = Clause> {
        Clause::iter()
    }

    /// Whether it binds today, and can be judged with no driver: what `check` and `judge` require.
    pub fn binds_today(self) -> bool {
        self.class() == Class::Shipped || self.class() == Class::Client && self.needs() == Needs::Wire
    }

    /// The capability that includes this clause, if one does.
    pub fn capability(self) -> Option<Capability> {
        match (self, self.class()) {
            (Clause::RunIdExact | Clause::RunNothingAfterTerminal, _) => Some(Capability::Drain),
            (_, Class::Proposed) if self.id().starts_with("finality.") => Some(Capability::Finality),
            (_, Class::Proposed) => Some(Capability::Drain),
            (_, Class::Client) => Some(Capability::Client),
            (_, Class::Shipped | Class::Consumer) => None,
        }
    }
}
