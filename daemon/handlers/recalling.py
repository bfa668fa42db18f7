"""`recall`."""

from loregraph.daemon.handlers.asking import check_query_size
from loregraph.daemon.handlers.call import Call
from loregraph.daemon.handlers.searching import context_of
from loregraph.events import replies
from loregraph.events.requests.search import Recall
from loregraph.projections.queries.recall.answer import recall as recall_query
from loregraph.projections.queries.recall.question import read_question
from loregraph.projections.queries.search.matching import Matcher
from loregraph.projections.view import View


def recall(call: Call, request: Recall) -> replies.Found:
    check_query_size(request.text)
    engine, context = call.engine, context_of(call, request)
    question = read_question(request.text)
    notices = engine.embedder.fetch_model(again=False)
    engine.settle(call.project)
    engine.embedder.wait_briefly()
    vector = engine.embedder.embed(question.gist, request.embedding)

    def query(view: View) -> replies.Found:
        return engine.indexer.read(
            lambda index: recall_query(
                Matcher(view, index, context), engine.ledger.log, question, vector, request.limit
            )
        )

    answer = call.answer(request, query, code="wanted", is_settled=True)
    answer.notes += notices
    if answer.results or notices:
        return answer
    if "embeddings" in answer.pending:
        answer.notes.append("What is not embedded yet was searched by keywords only.")
    elif vector is None:
        answer.notes.append("Only keywords were searched; `loregraph status` says why.")
    return answer
