@echo off
rem The command line of the installed app. Add this folder to your PATH.
"%~dp0..\app\node_modules\node\bin\node.exe" "%~dp0..\app\dist\main\frontends\cli\main.js" %*
