# Statements that wipe data, by query language. `ignore` matches comments and quoted text.
# `include` names another file of statements. Each of `wipes` completes "It would ...".

sql:
  ignore: "'(?:[^']|'')*'|--[^\\n]*|/\\*(?!!)[\\s\\S]{0,2000}?\\*/|\\bexplain\\s+(?!\\(?\\s*analy[sz]e)[^;]*"
  include: "^[ \\t]*(?:\\\\ir?|\\\\\\.|\\.read|source|:r)[ \\t]+([^\\s;]+)"
  wipes:
    '\bdrop\s+(database|schema|keyspace|owned)\b': delete a whole database or schema, with all its data
    '\bdrop\s+(table|partition|measurement)\b|\bcreate\s+or\s+replace\s+table\b': delete a table with all its rows
    '\balter\s+table\b[^;]{0,500}?\bdrop\s+(?!constraint|default|not\s|index|key|foreign|primary|check|identity|expression)': delete a column with all its values
    '(^|;|\bbegin\b|\bthen\b)[ \t]*truncate\s+[^\s(]': delete every row of a table
    '\bdelete\s+([\w.`]+\s+)?from\b(?![^;]{0,2000}\bwhere\b)': delete every row of a table
    '\bdelete\s+([\w.`]+\s+)?from\b|\bdelete\s+[\w.]+\s+where\b': delete rows from a table
    '(^|;)[ \t]*update\s+\S+\s+set\b(?![^;]{0,2000}\bwhere\b)': overwrite a column in every row of a table
    '\brestore\s+database\b|^\.restore\b': replace a whole database with a backup
redis:
  wipes:
    '(^[ \t]*(\d+[ \t]+)?|call\([''"])flush(all|db)\b': delete every key in the store
    '(^[ \t]*|call\([''"])(del|unlink)\b': delete keys from the store
mongo:
  ignore: '^[ \t]*//[^\n]*'
  wipes:
    '\bdropDatabase\b': delete a whole database, with all its data
    '\.drop\s*\(|\brunCommand\(\s*\{\s*[''"]?drop\b': delete a collection with all its documents
    '\.(deleteMany|deleteOne|remove|findOneAndDelete)\s*\(': delete documents from a collection
orm:
  wipes:
    '\b(drop_all|drop_table|dropAllTables|dropIfExists)\b': delete tables with all their rows
    '\b(delete_all|destroy_all|truncate)\b|(\.objects\b[^\n;]{0,200}\.|->|::)delete\(': delete rows from a table
