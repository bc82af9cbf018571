"""A program written against a released looplab must keep working, so these lists only grow."""

import looplab

RELEASED = {
    looplab: "Attempt Case Comparison Gate Judge LooplabError Model Prompt Run Score agreement compare embed "
    "evaluate evaluate_response find_leaks gate get_api_key load_cases load_notes load_run optimise "
    "plot_cases plot_confusion plot_progress public_data record_traces refine review save_baseline scorers "
    "save_cases aevaluate plot_days find_duplicates "
    "set_api_key split_cases start_local_model stats studio systems traced load_traces rank rescore seal",
    looplab.scorers: "Faithful Judge JudgeWarning PairwiseJudge Rubric Scorer any_of assertions contains "
    "criteria exact json_fields normalise number performance recall reciprocal_rank regex similarity "
    "token_f1 tool_arguments tool_selection tool_success NOT_APPLICABLE ndcg same_set",
    looplab.systems: "Agent Passage Retriever",
}


def test_no_name_is_lost_and_none_is_added_by_accident():
    for module, names in RELEASED.items():
        assert sorted(module.__all__) == sorted(names.split())
        assert all(hasattr(module, name) for name in module.__all__)
