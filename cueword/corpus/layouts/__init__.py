from typing import TYPE_CHECKING

from cueword.core.registry import Registry

if TYPE_CHECKING:
    from cueword.corpus.layout import Layout

# In the order in which `auto` asks them: the surest signs first.
LAYOUTS: Registry[Layout] = Registry(
    "layout",
    "cueword.corpus.layout:Layout",
    {
        "parquet": "cueword.corpus.layouts.parquet:Parquet",
        "xlsx": "cueword.corpus.layouts.xlsx:Workbook",
        "jsonl": "cueword.corpus.layouts.jsonl:JsonLines",
        "json": "cueword.corpus.layouts.json:Json",
        "chatterbot": "cueword.corpus.layouts.chatterbot:Chatterbot",
        "conv": "cueword.corpus.layouts.conv:Conv",
        "parlai": "cueword.corpus.layouts.parlai:ParlAI",
        "convai2": "cueword.corpus.layouts.convai2:ConvAI2",
        "douban": "cueword.corpus.layouts.douban:Douban",
        "dailydialog": "cueword.corpus.layouts.dailydialog:DailyDialog",
        "empathetic": "cueword.corpus.layouts.empathetic:EmpatheticDialogues",
        "transcript": "cueword.corpus.layouts.transcript:Transcript",
        "table": "cueword.corpus.layouts.table:Table",
        "turns": "cueword.corpus.layouts.table:Table",  # told by the setting that each row is a dialogue
        "dialogues": "cueword.corpus.layouts.dialogues:BlankLines",
    },
)
