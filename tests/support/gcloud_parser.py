"""Parses commands with gcloud's own parser, and runs none. Takes its folder, and JSON lists of words on stdin."""

import json
import sys

if __name__ == "__main__":
    sys.path[:1] = [f"{sys.argv[1]}/lib/third_party", f"{sys.argv[1]}/lib"]
    from googlecloudsdk import gcloud_main

    parser = gcloud_main.CreateCLI([]).top_element.ai.parser
    refused = []
    for words in json.load(sys.stdin):
        try:
            parser.parse_args(words[1:])
        except (Exception, SystemExit) as error:
            refused.append(" ".join(words))
            print(words, repr(error), file=sys.stderr)
    json.dump(refused, sys.stdout)
