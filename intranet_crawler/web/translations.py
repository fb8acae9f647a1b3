"""The pages' words in Chinese, by their English."""

import re

from intranet_crawler.text.wording import count
from intranet_crawler.web.inventory_translations import INVENTORY_IN_CHINESE

ENGLISH = "en"
CHINESE = "zh-Hans"

_BY_SUBTAG = {"en": ENGLISH, "zh": CHINESE}
_PREFERENCE = re.compile(r"\b([a-z]+)[\w-]*\s*(?:;\s*q=([01](?:\.\d*)?))?")
_COUNTED_IN_CHINESE = {
    "result": "{:,} 条结果",
    "page": "{:,} 个页面",
    "site": "{:,} 个网站",
    "URL": "{:,} 个网址",
    "known URL": "{:,} 个已知网址",
    "link": "{:,} 个链接",
    "port": "{:,} 个端口",
    "unpublished page": "{:,} 个未公开页面",
    "related page": "{:,} 个相关页面",
}
IN_CHINESE = {
    **INVENTORY_IN_CHINESE,
    "Intranet search": "内网搜索",
    "Skip to content": "跳到正文",
    "Sections": "栏目",
    "Search": "搜索",
    "Servers": "服务器",
    "Searches": "搜索记录",
    "Status": "状态",
    "Why": "原因",
    "What are you looking for?": "您要找什么？",
    "{pages} on {sites}": "共 {sites}，{pages}",
    "There is nothing to search yet.": "暂无可搜索的内容。",
    "Search the intranet": "搜索内网",
    "Suggestions": "搜索建议",
    '"travel expenses"': '"差旅费报销"',
    "These words, in this order": "完全按此顺序匹配",
    "printer -colour": "打印机 -彩色",
    "Without a word": "排除某个词",
    "leave site:hr": "请假 site:hr",
    "On one site": "只搜某个网站",
    "handbook type:pdf after:2024": "手册 type:pdf after:2024",
    "One kind of file, changed since a date": "限定文件类型和修改日期",
    "Filters": "筛选",
    "Any site": "所有网站",
    "Any type": "所有类型",
    "Any time": "时间不限",
    "Past week": "一周内",
    "Past month": "一月内",
    "Past year": "一年内",
    "Since {date}": "{date} 以来",
    "Best first": "按相关度",
    "Newest first": "按时间",
    "Web page": "网页",
    "Text": "文本",
    "Mail": "邮件",
    "Archive": "压缩包",
    "At least {results}": "至少 {results}",
    "{results}, page {number}": "{results}，第 {number} 页",
    "Showing results for": "已显示以下内容的结果：",
    "The search server is not answering. Try again in a minute.": "搜索服务器暂无响应，请稍后再试。",
    "Did you mean:": "您是不是要找：",
    "Only pages with every word are sorted by date.": "按时间排序时，只列出包含全部关键词的页面。",
    "Pages that are only related in meaning are not sorted by date.": "按时间排序时，不列出仅意思相近的页面。",
    "Show all results, best first": "按相关度查看全部结果",
    "Web archive": "网页存档",
    "Drawing": "绘图",
    "E-book": "电子书",
    "Search instead for": "仍然搜索：",
    "The query was too long. Only its start was searched, up to “{end}”.": "查询过长，只搜索了到“{end}”为止的部分。",
    "No page has these words. These pages are the nearest in meaning, and may not have the answer.": (
        "没有页面包含这些词。以下是意思最接近的页面，不一定是您要找的内容。"
    ),
    "These pages are alike.": "以下页面内容相似。",
    "Back to all results": "返回全部结果",
    "Recommended": "推荐",
    "and {number} similar": "另有 {number} 个相似页面",
    "Missing:": "缺少：",
    "Related in meaning": "意思相近",
    "List": "列表页",
    "Earlier version": "历史版本",
    "Tool page": "工具页",
    "{member} in {container}": "{container} 中的 {member}",
    "Slide {number}": "第 {number} 张幻灯片",
    "Stored text": "文本快照",
    "Its server is not answering.": "所在服务器暂无响应。",
    "The title opens the stored text.": "点击标题可查看文本快照。",
    "Try the original": "尝试打开原文",
    "Open the original": "打开原文",
    "This is the text as it was fetched on {date}.": "这是 {date} 抓取的文本快照。",
    "Back to the results": "返回搜索结果",
    "Earlier text": "上一部分",
    "Later text": "下一部分",
    "There is no text to show.": "没有可显示的文本。",
    "No page that you can find has this address.": "您能搜索到的页面中没有这个地址。",
    "A copy of this page cannot be shown. Open it on its own site.": "无法显示此页面的快照，请到原网站查看。",
    "Copy address": "复制地址",
    "Copied": "已复制",
    "Pagination": "分页",
    "Page {number}": "第 {number} 页",
    "Previous": "上一页",
    "Next": "下一页",
    "No page matches": "没有找到相关页面",
    "Check the spelling, or try other words.": "请检查拼写，或换个说法。",
    "Search without the filters": "去掉筛选条件再搜索",
    "If you know the page's address, ask why it is missing": "如果知道页面地址，可查询未收录的原因",
    "Type a word to search for": "请输入要搜索的词",
    "Signs alone find nothing, and a word after a minus only leaves pages out.": (
        "只有符号无法搜索；减号后的词只用于排除页面。"
    ),
    "There is no such page.": "页面不存在。",
    "The crawl's data cannot be read just now.": "暂时无法读取数据。",
    "The search index is being built. Try again in a few minutes.": "正在建立搜索索引，请过几分钟再试。",
    "Back to the search": "返回搜索",
    # Sign-in
    "Sign in": "登录",
    "Sign out": "退出登录",
    "Signed in as {name}": "当前用户：{name}",
    "Use your work account to find everything that you may open.": "使用工作账号登录，即可搜索您有权访问的全部内容。",
    "User name": "用户名",
    "Password": "密码",
    "The name or the password is wrong.": "用户名或密码错误。",
    "Your password has to be changed. Do that at your computer first.": "您的密码需要更改，请先在您的电脑上更改。",
    "Sign in to find everything that you may open": "登录后可搜索您有权访问的全部内容",
    "There have been too many failed tries. Try again later.": "失败次数过多，请稍后再试。",
    "That page had expired. Please try again.": "页面已过期，请重试。",
    "You were not signed in.": "未能登录。",
    "Signing in needs HTTPS.": "登录需要使用 HTTPS。",
    "Accounts cannot be checked just now. Try again in a few minutes.": "暂时无法验证账号，请几分钟后再试。",
    "Your account cannot be checked just now, so you find only public pages.": "暂时无法验证账号，只能搜索公开页面。",
    "Do you want to sign out?": "要退出登录吗？",
    "You have signed out.": "您已退出登录。",
    "Tokens": "令牌",
    "With a token, a program finds whatever you can. Keep it as secret as your password.": (
        "程序凭令牌能搜到您可以搜到的全部内容，请像密码一样妥善保管。"
    ),
    "Copy your new token now. It will not be shown again.": "请立即复制新令牌，它不会再次显示。",
    "Copy": "复制",
    "Name": "名称",
    "Valid for": "有效期",
    "{number} days": "{number} 天",
    "Make a token": "创建令牌",
    "Made": "创建日期",
    "Expires": "到期日期",
    "Revoke": "撤销",
    "A token needs your consent to check your groups while you are away.": (
        "令牌需要在您离线时核对您所属的组，请先授权。"
    ),
    "Allow offline access": "允许离线访问",
    "Give the token a name of up to 60 characters.": "请为令牌命名，不超过 60 个字符。",
    "You already have a token of that name.": "已有同名的令牌。",
    "You have as many tokens as you can. Revoke one first.": "令牌数量已达上限，请先撤销一个。",
    "A token can only search.": "令牌只能用于搜索。",
    "The token is not valid, or its owner has to sign in again.": "令牌无效，或其所有者需要重新登录。",
    "Your groups": "您所属的组",
    "You are in no group.": "您不属于任何组。",
}


def language_for(accept_language: str) -> str:
    """The one of ours that a browser likes best."""
    preferences = _PREFERENCE.findall(accept_language.lower())
    offered = [(float(weight or 1), _BY_SUBTAG[subtag]) for subtag, weight in preferences if subtag in _BY_SUBTAG]
    weight, language = max(offered, key=lambda each: each[0], default=(0, ENGLISH))
    return language if weight else ENGLISH


def translate(language: str, text: str, /, **values: object) -> str:
    pattern = IN_CHINESE.get(text, text) if language == CHINESE else text
    return pattern.format(**values) if values else pattern


def counted(language: str, number: int, noun: str) -> str:
    return _COUNTED_IN_CHINESE[noun].format(number) if language == CHINESE else count(number, noun)
